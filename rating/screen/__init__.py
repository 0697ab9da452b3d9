"""What a rater sees. Its values hold no system, verdict, judge or other rater to leak."""
