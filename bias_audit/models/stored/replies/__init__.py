"""Read a language model's reply for its answer.

1. `trimming` leaves out what is not the answer: reasoning, other turns and markup.
2. `verdicts` finds the places where an answer is stated, such as `Answer: ...`.
3. `wording` tells which names a piece of text affirms, denies or doubts.
4. `reading` weighs the verdicts, and turns to the prose if there is none.

Nothing here knows a label. The caller says what a phrase stands for, in `Names`.
"""
