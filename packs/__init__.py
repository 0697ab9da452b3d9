"""What models are asked, and how the result is checked."""
