"""The protocol of a session: each task, in order, and how many good takes of it are wanted."""

#: The verdict rests on this task's takes, and it is the only one that is screened unprompted.
VOWEL = "vowel"

PROTOCOL = {
    VOWEL: 3,
}
