"""The queue's most frequent statements, in SQL that SQLite and PostgreSQL share.

Building them through the ORM costs several times as much as running them.
"""

LOCK_STUDY = """
UPDATE rating_study SET revision = revision + %s WHERE id = (
    SELECT rater.study_id FROM rating_desk desk
    JOIN rating_rater rater ON rater.id = desk.rater_id WHERE desk.digest = %s
)"""

# In the order of `RaterSession`'s fields.
READ_DESK = """
SELECT desk.rater_id, rater.name, rater.left_out, invite.revoked,
    study.id, study.seed, study.repeat_percent, study.simulated,
    queue.rubric_id, queue.size, queue.stamp,
    desk.turns, desk.firsts, desk.repeats, desk.cursor, desk.goal
FROM rating_desk desk
JOIN rating_rater rater ON rater.id = desk.rater_id
JOIN rating_invite invite ON invite.id = desk.invite_id
JOIN rating_study study ON study.id = rater.study_id
JOIN rating_queue queue ON queue.study_id = rater.study_id
WHERE desk.digest = %s"""

SAVE_DESK = """
UPDATE rating_desk SET turns = %s, firsts = %s, repeats = %s, cursor = %s, goal = %s
WHERE rater_id = %s"""

# In the order of `TurnRow`'s fields.
READ_TURN = """
SELECT number, rubric_id, item_id, repeat, swapped, state, handed FROM rating_turn
WHERE desk_id = %s AND number = %s"""

ADD_TURN = """
INSERT INTO rating_turn
    (desk_id, number, rubric_id, item_id, repeat, swapped, state, handed, reason, comment)
VALUES (%s, %s, %s, %s, %s, %s, %s, %s, '', '')"""

SAVE_TURN = """
UPDATE rating_turn SET state = %s, handed = %s, reason = %s, comment = %s,
    draft = CASE WHEN %s THEN draft END
WHERE desk_id = %s AND number = %s"""

# A scalar subquery, where NOT EXISTS would let PostgreSQL read all of a rater's turns to join them.
OPEN_PLACES = """
SELECT place.position, place.item_id FROM rating_place place
WHERE place.queue_id = %s AND place.free > 0 AND place.position >= %s AND (
    SELECT 1 FROM rating_turn turn
    WHERE turn.desk_id = %s AND turn.rubric_id = %s AND turn.item_id = place.item_id
        AND turn.repeat = 0
) IS NULL
ORDER BY place.position LIMIT %s"""

ADD_PLACE = "INSERT INTO rating_place (item_id, queue_id, position, free) VALUES (%s, %s, %s, %s)"

SHIFT_PLACE = "UPDATE rating_place SET free = free + %s WHERE item_id = %s"

ADD_RATING = """
INSERT INTO rating_rating
    (item_id, criterion_id, rater_id, "order", run, repeat, value, raw, comment, seconds, created)
VALUES (%s, %s, %s, %s, '', %s, %s, '', %s, %s, %s)"""
