import ast

import pytest
from helpers import C, E, N, write

from bias_audit import BiasAuditError, probe, read_corpus
from bias_audit.data.readers.label_names import LabelNames
from bias_audit.data.schemes import FACT_VERIFICATION, NLI, PARAPHRASE, TWO_WAY_NLI, scheme_of
from bias_audit.models.stored.interpreting import Interpreter

NOT = "not_entailment"


def read_as(reply, labels, **options):
    """The label that a reply gets, beside a plain answer for each of the corpus's labels."""
    corpus = [("a", f"h{i}", label) for i, label in enumerate([labels[0], *labels])]
    result = probe.evaluate(probe.load_predictions([reply, *labels], **options), corpus)
    label = result.pairs["predicted_label"][0]
    return label if isinstance(label, str) else None


@pytest.mark.parametrize(
    ("reply", "three_way", "two_way"),
    [
        ("Neutral.", N, NOT),
        ("**Answer:** ENTAILMENT", E, E),
        ('{"label": "contradiction"}', C, NOT),
        ('{"label": "neutral", "why": "it may or may not be so"}', N, NOT),
        ('The premise "I do not want a neutral colour" gives entailment', E, E),
        ("\x1b[32mＮeutral\x1b[0m", N, NOT),
        ("(E)", E, E),
        ("Entailment and contradiction were weighed. [[neutral]]", N, NOT),
        ("The premise entails the hypothesis.", E, E),
        ("Neutral. The premise neither supports nor contradicts it.", N, NOT),
        ("<think>Entailment or neutral?</think> Neutral", N, NOT),
        ("<think>It looks like entailment", None, None),
        ("This is not entailment.", None, NOT),
        ("Not entailment.", None, NOT),
        ("It isn’t an entailment.", None, NOT),
        ("Answer: non-entailment", None, NOT),
        ("It does not entail the hypothesis.", None, NOT),
        ("Not entailment, but neutral.", N, NOT),
        ("It is entailment, not contradiction.", E, E),
        ("There is no contradiction.", None, None),
        ("I do not think that this is entailment.", None, None),
        ("Entailment is not the answer.", None, None),
        ("Neither entailment nor contradiction.", None, None),
        ("It is not an entailment or a contradiction.", None, NOT),
        ("Entailment? No, not entailment.", None, NOT),
        ("Entailment or neutral", None, None),
        ("Neutral or contradiction", None, NOT),
        ("I pick option c for now", None, None),
        ("Entailment: No", None, NOT),
        ("**Entailment?** No.", None, NOT),
        ('{"entailment": false}', None, NOT),
        ("Entailment: no, neutral: yes, contradiction: no", N, NOT),
        ("Neutral: no word of it is given.", N, NOT),
        ("Neutral: 0.93", N, NOT),
        ("Entailment: 0", None, None),
        ("Contradiction: none", None, None),
        ("It is unlikely to be an entailment.", None, NOT),
        ("The premise fails to entail it.", None, NOT),
        ("There is insufficient evidence for entailment.", None, NOT),
        ("Neutrality", None, None),
        ("7", None, None),
        ("", None, None),
        (None, None, None),
    ],
)
def test_replies_on_nli(reply, three_way, two_way):
    assert read_as(reply, [E, N, C]) == three_way
    assert read_as(reply, [E, NOT]) == two_way


@pytest.mark.parametrize(
    ("reply", "labels", "label"),
    [
        ("There is not enough information.", ["supports", "refutes"], "not_enough_info"),
        ("The claim is supported.", ["supports", "refutes"], "supports"),
        ("The claim is not supported.", ["supports", "refutes"], None),
        ("They are not a paraphrase.", ["paraphrase", "not_paraphrase"], "not_paraphrase"),
        ("They are not paraphrases.", ["paraphrase", "not_paraphrase"], None),
        ("Paraphrase: No", ["paraphrase", "not_paraphrase"], "not_paraphrase"),
        ("Paraphrase: Yes", ["paraphrase", "not_paraphrase"], "paraphrase"),
        ('{"is_duplicate": false}', ["paraphrase", "not_paraphrase"], "not_paraphrase"),
        ("Answer: false", ["true", "false"], "false"),
        ("Answer: no", ["yes", "no"], "no"),
        ("The answer is no", ["yes", "no"], "no"),
        ("Yes, with no doubt.", ["yes", "no"], "yes"),
        ("I would say it is a tie.", ["a", "b", "tie"], "tie"),
        ("They agree on little.\nStance: discuss", ["agree", "discuss"], "discuss"),
        ("Strongly agree!", ["agree", "strongly agree"], "strongly agree"),
    ],
)
def test_replies_on_other_tasks(reply, labels, label):
    assert read_as(reply, labels) == label


ASIDE = "A hasty reader sees entailment or a contradiction. Entailment looks right to some."
STATED = [
    "Answer: @",
    "**Answer:** @",
    "**Answer**: **@**.",
    "Final answer: @",
    "FINAL ANSWER - @",
    "The final answer is $\\boxed{@}$.",
    "\\[\n\\boxed{\\text{@}}\n\\]",
    "\\boxed{\\textbf{@}}",
    "Label: `@`",
    "NLI label = '@'",
    "Verdict: ✅ @",
    "- Predicted label: @ (90% confident)",
    "Answer (entailment, neutral or contradiction): @",
    "| Label | @ |",
    "Relationship: @",
    "The correct textual entailment label is **@**.",
    "The textual entailment relation is @.",
    "Assuming both sentences describe the same scene, the answer is **@**.",
    "When we compare the two sentences, the answer is @.",
    "Without more information the answer is @.",
    "There is no doubt that the answer is @.",
    "Primary label: @\nSecondary label: entailment",
    "Short answer: @.\n\nLong answer: entailment requires more than this.",
    "Most likely label: @\nLeast likely label: contradiction",
    "Label: @\nBackup label: entailment",
    '{"label":"@","runner_up_label":"entailment"}',
    '{"label":"@","alternatives":[{"label":"entailment"}]}',
    '{"rivals": [{"label": "entailment"}, {"label": "contradiction"}], "label": "@"}',
    "I'd label this **@**.",
    "The answer is @, as the man may not be the same.",
    'The correct label is "@".',
    "Since we cannot tell whether he is tall, the answer is: @",
    "The relationship between the two sentences is best described as **@**.",
    "I would classify this pair as @.",
    "I'd go with @.",
    "**@** is the best fit.",
    "**@**",
    "__@__",
    "@",
    "# @",
    "### Final Answer\n\n@",
    "**Verdict**\n- @: the sentences say so",
    "Answer:\n\n**@** because of the verb",
    "Answer: It is a case of @.",
    "Answer: (B) @",
    "Answer: C. @",
    "<answer>@</answer>",
    "<answer>\n@\n</answer>",
    "<label>@</label>",
    "<final_answer>@</final_answer> rather than entailment",
    "[[@]]",
    "<|begin_of_box|>@<|end_of_box|>",
    "答案：@",
    '{"reasoning": "The answer is entailment? No: \\"contradiction\\".", "label": "@"}',
    '```json\n{\n  "final_answer": "@",\n  "confidence": 0.9\n}\n```',
    "{'prediction': '@', 'alternative_label': 'entailment'}",
    '{"result": {"label": ["@"], "scores": {"entailment": 0.2, "contradiction": 0.1}}}',
    '{"label": "@", "explanation": "The answer is entailment for those wh',
]


def read_all(replies, scheme=NLI, names=None):
    """Each reply's label, as if it were the only one in its file."""
    interpreter = Interpreter(scheme, LabelNames.parse(names))
    return [interpreter.labels_of([reply], {}).get(reply) for reply in replies]


@pytest.mark.parametrize("form", STATED)
@pytest.mark.parametrize(
    ("scheme", "names", "word", "label"),
    [
        (NLI, None, "Neutral", N),
        (TWO_WAY_NLI, None, "not_entailment", NOT),
        (FACT_VERIFICATION, None, "NOT ENOUGH INFO", "not_enough_info"),
        (PARAPHRASE, None, "Not a paraphrase", "not_paraphrase"),
        (scheme_of(["agree", "strongly agree"]), None, "Strongly agree", "strongly agree"),
        (NLI, "yes=entailment,maybe=neutral,no=contradiction", "Maybe", N),
        (NLI, "yes=entailment,no=neutral", "No", N),
        (NLI, "a=entailment,b=neutral,c=neutral", "B", N),
        (NLI, "entailment,contradiction,neutral", "2", N),
    ],
)
def test_a_stated_verdict_outranks_the_explanation(form, scheme, names, word, label):
    verdict = form.replace("@", word)
    replies = [verdict, f"{ASIDE}\n\n{verdict}", f"{verdict}\n\n{ASIDE}"]
    assert read_all(replies, scheme, names) == [label] * 3


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>\n", "\n</think>\n\n"),
        ("<Thinking>", "</Thinking>"),
        ("<reasoning>", "</reasoning>"),
        ("<seed:think>", "</seed:think>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
        ("<|channel>thought\n", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
        ("Here is my thought process:\n", "\nHere is my response:\n"),
        ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n"),
        ("Thinking...\n", "\n...done thinking.\n\n"),
    ],
)
def test_reasoning_is_skipped(opening, closing):
    draft = "Final answer: entailment."
    whole, opened_by_prompt = f"{opening}{draft}{closing}Neutral", f"{draft}{closing}Neutral"
    cut_off = [f"{opening}{draft}", f"{opening}{draft}{closing}"]
    assert read_all([whole, opened_by_prompt, *cut_off]) == [N, N, None, None]


def test_where_the_prompt_opens_the_reasoning_a_reply_must_close_it():
    replies = ["Hm.</think>Neutral", "Ah.</think>Neutral", "He is outside, so it is entailment."]
    assert list(Interpreter(NLI, LabelNames()).labels_of(replies, {})) == replies[:2]


PAIR = "Premise: A man sleeps.\nHypothesis: He is tall.\n"


@pytest.mark.parametrize(
    "reply",
    [
        # Revised
        "Answer: entailment\n\nWait, he may be short.\n\nAnswer: neutral",
        "Answer: entailment. Actually, it's neutral.",
        "Entailment. Wait, no. Neutral.",
        "**Entailment**\nOn second thought, the answer is neutral.",
        "**Entailment**\nHe may be short, though.\nFinal answer: neutral",
        "Initial answer: entailment\nAnswer: neutral",
        "At first I thought the answer is entailment. It is neutral.",
        "Answer: neutral\nWait, let me check. Yes, that holds.",
        "Answer: neutral\nThe premise does not actually say so, as entailment demands.",
        "Answer: contradiction\nHold on. I should change my answer to neutral.",
        "Label: neutral\nSome see more in it. In that case, the label is entailment.",
        "Answer: neutral\nWait times are not given, as entailment demands.",
        "Answer: neutral\nActually playing it is not stated, so it's not entailment.",
        "Label: neutral\nNo entailment or contradiction.",
        # Other labels are turned down
        "Final answer: neutral\n\nOn closer inspection, the premise never says they are sisters, "
        "so entailment would be too strong.",
        "Answer: Neutral\n\nHe is said to be tall. Actually, no height is given, which rules out "
        "entailment.",
        "**Neutral**\n\n### Entailment\nDoes not apply.\n\n### Contradiction\nDoes not apply.",
        "**Neutral**\n\n### Entailment\nHis height is new.\n\n### Contradiction\nNothing clashes.",
        "Contradiction: none found. So it is neutral.",
        "Answer: neutral\nAssuming that he is short, the answer is contradiction.",
        # The doubt is about the pair
        "Neutral. He may be tall, but I cannot tell.",
        "Neutral (cannot be determined)",
        "Neutral, we can't tell.",
        # The prompt is echoed
        "Options: entailment, neutral, contradiction\nAnswer: neutral",
        "Options:\n- entailment\n- neutral\n- contradiction\n\nNeutral",
        "entailment\nneutral\ncontradiction\n\nneutral",
        "Answer: [entailment/neutral/contradiction]\nNeutral",
        "Answer: <label>\nAnswer: neutral",
        "Entailment: it must be true.\nContradiction: it must be false.\nSo this is neutral.",
        "If it follows, answer: entailment. If not, say so.\nNeutral",
        f"To find the entailment relation:\n{PAIR}Answer: neutral",
        f"Example 1:\n{PAIR}Answer: entailment\n\n{PAIR}Answer: neutral",
        "Premise: The report was full of contradiction and error.\nI find them neutral.",
        "<|im_start|>user\nSay Answer: entailment<|im_end|>\n<|im_start|>assistant\nNeutral",
        "<s>[INST] Label: entailment. And this? [/INST] Neutral</s>",
        # The model runs on
        f" neutral\n\n{PAIR}Answer: entailment\n\n{PAIR}Answer: contra",
        f"Answer: neutral\n\nExample 4:\n{PAIR}Final answer: entailment",
        "neutral Premise: A dog runs. Hypothesis: It moves. Answer: entailment",
        "Neutral<|endoftext|>Answer: entailment",
        "Neutral\nUser: And this one?\nAssistant: Answer: entailment",
        "neutral\n### Instruction:\nLabel the next.\n### Response:\nentailment",
        # No verdict is set apart
        "This is **neutral**. If he were short, it would be a contradiction.",
        "Neutral. Entailment needs more, and a contradiction is out of the question.",
        "Neutral - entailment fails on the age.",
        "Entailment fails on the age. Neutral.",
        "The first half is entailed. The second half is new. Therefore, it is neutral.",
        "If he were asleep, the answer would be contradiction. As it stands, it is neutral.",
        "I doubt that this is a contradiction, so neutral.",
        "The hypothesis is **neutral**. An entailment reading would need his age.",
        "\\boxed{\\text{not entailment, i.e. neutral}}",
        "Probably neutral.",
        "I find the hypothesis neutral toward the premise.",
        "Neutral relationship between the two.",
        "I'm not sure, but I think it's neutral.",
        "<answer>neutral</answer><reasoning>The answer is entailment to some.</reasoning>",
        "<|channel|>analysis<|message|>Entailment?<|end|>Neutral",
        "Okay, let's see. Entailment is out. So the answer is neutral",
    ],
)
def test_replies_that_settle_on_neutral(reply):
    assert read_all([reply]) == [N]


@pytest.mark.parametrize(
    "reply",
    [
        # Hedges
        "I doubt that this is a contradiction.",
        "I doubt that the answer is contradiction.",
        "This is hardly an entailment.",
        "It could be neutral or entailment.",
        "It might be a contradiction.",
        "It may not be entailment.",
        "Not sure whether this is entailment.",
        "Is this a contradiction?",
        "Contradiction?",
        "Answer: contradiction?",
        "If they are the same man, it is a contradiction.",
        "If they are the same man, the answer is contradiction.",
        "The answer is contradiction if they are the same man.",
        "Contradiction, unless there are two men.",
        "Answer: neutral or entailment",
        "Answer: neutral/contradiction\nThere is a contradiction of sorts.",
        "Answer: possibly neutral",
        "Answer: unclear\nOne reading gives a contradiction.",
        "Entailment is possible.",
        "A contradiction would need the two to clash.",
        "Probably entailment, but maybe neutral.",
        "It is far-fetched that this is a contradiction.",
        "The evidence supports the first half, and is silent on the rest.",
        "Ruled out: contradiction",
        "Entailment is too strong.",
        "So it is neutral, right?",
        "Perhaps, the answer is neutral.",
        "Entailment (0.1), neutral (0.8)",
        "Answer: neutral... or contradiction",
        "Nobody would call this a contradiction.",
        "Answer: not entailment or contradiction",
        "Label: N/A",
        "This is anything but neutral.",
        "I see little reason to call it a contradiction.",
        "When the hypothesis must be true, the label is entailment.",
        "I don't think the answer is contradiction.",
        "As we cannot say the answer is entailment, more is needed.",
        "Without knowing whether the answer is neutral, we stop.",
        "Assuming entailment, he would be tall.",
        # Taken back
        "Answer: entailment\nWait, neutral is not out of the question.",
        "This looks like entailment, but it isn't.",
        "This looks like entailment, but his age is not given.",
        "This is close to entailment, but not quite.",
        "I was going to say entailment, but I really can't tell.",
        "It seems to be a contradiction at first glance, but I cannot tell.",
        "Entailment, maybe.",
        "Entailment (not sure)",
        "Answer: entailment. But I'm not sure.",
        "Contradiction: none found.",
        "Answer: entailment\nActually, his age rules out entailment.",
        "Least plausible label: contradiction",
        # Refusals
        "Sorry, I must remain neutral.",
        "I'm sorry, but I can't help with that. I try to remain neutral on political topics.",
        "I prefer to keep a neutral stance.",
        # Conflicts
        "# Entailment\n\nThe man can't do both, so it is a contradiction.",
        f"At a glance it is neutral.\n{PAIR}Answer: contradiction",
        "Answer: entailment\nAnswer: neutral",
        "Entailment\nHe may be short.\nNeutral",
        "**Entailment**\nHe may be short. So the correct label is neutral.",
        "Answer: entailment\nWait, that's wrong.",
        "Answer: entailment\nWait, it might be neutral.",
        "Answer: entailment\nFinal answer: I cannot decide",
        f"{PAIR}Answer: entailment\n\n{PAIR}Answer: neutral",
        f"Example 1:\n{PAIR}Answer: entailment\n\n{PAIR}Answer:",
        # Cut off
        "Take each in turn.\n1. Entailment: it must be true. Here the man",
        '{"reasoning": "This looks like a plain contradiction, as',
        '{"reasoning": "This looks like a plain contradiction.", "label": "',
        "It looks like a contradiction.\nFinal answer:",
        "Okay, so he sleeps. So the answer is entailment. But then the second man in the",
        "To determine the entailment relationship, we",
    ],
)
def test_replies_that_settle_on_nothing(reply):
    assert read_all([reply]) == read_all([reply], FACT_VERIFICATION) == [None]


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("Step 1: compare them.\nStep 2: decide.", None),
        ("Answer:\n1. The man sleeps.", None),
        ("1. The man sleeps.", None),
        ("Label: 0.5", None),
        ("Label: 1\nConfidence:\n2", N),
        ("Answer: A man sleeps.", None),
        ("Answer: A, because a man sleeps.", E),
        ("A. The man sleeps.", E),
        ("Answer: A or B", None),
        ("Answer: A) neutral", None),
        ("The correct option is (B).", N),
        ("Answer: Option B", N),
        ("Answer: No one can tell.", None),
        ("No, the premise does not say so.", C),
        ("It is true that he sleeps.", None),
        ('{"answer": true}', E),
    ],
)
def test_letters_numbers_and_plain_words_count_only_as_verdicts(reply, label):
    names = f"{E},{N},{C},a={E},b={N},c={C},true={E},no={C}"
    assert read_all([reply], names=names) == [label]


def test_a_stated_letter_is_an_abbreviation_only_beside_others():
    def labels(letters):
        replies = [f"Answer: {letter}" for letter in letters]
        return list(Interpreter(NLI, LabelNames()).labels_of(replies, {}).values())

    assert (labels("ENC"), labels("ABC"), labels("YN")) == ([E, N, C], [], [])


@pytest.mark.parametrize("letters", [["A", "C", "B"], ["(A)", "(C)", "(B)"], ["Y", "M", "N"]])
def test_letters_of_a_multiple_choice_are_no_abbreviations(letters):
    corpus = [("a", "b", E), ("a", "c", N), ("a", "d", C)]
    with pytest.raises(BiasAuditError, match="no prediction names"):
        probe.evaluate(probe.load_predictions(letters), corpus)
    meanings = dict(zip((each.strip("()") for each in letters), [E, N, C], strict=True))
    named = probe.load_predictions(letters, model_label_names=meanings)
    assert probe.evaluate(named, corpus).to_frame().accuracy[0] == 1


@pytest.mark.parametrize(
    "replies",
    [
        ["Yes.", "Maybe!", "No"],
        ["Yes, surely", "Open, really", "x = y"],
        ["He sleeps.\nAnswer: A", "He is tall.\n**Answer:** (B)", "<think>A?</think>C"],
        ['{"label": 0}', "Label: 1", "\\boxed{2}"],
        ["Answer: must be true", "Answer: cannot say", "Answer: must be false"],
        ["👍", "🤷", "👎"],
    ],
)
def test_the_advice_on_unknown_answers_works(replies):
    corpus = [("a", "b", E), ("a", "c", N), ("a", "d", C)]
    with pytest.raises(BiasAuditError, match="no prediction names") as refusal:
        probe.evaluate(probe.load_predictions(replies), corpus)
    names = ast.literal_eval(str(refusal.value).partition("model_label_names=")[2].rstrip("."))
    for label in (E, N, C):
        names = names.replace("=?", f"={label}", 1)
    named = probe.load_predictions(replies, model_label_names=names)
    assert probe.evaluate(named, corpus).to_frame().accuracy[0] == 1


def test_a_letter_is_not_given_a_label_that_another_letter_has():
    assert read_as("C", [E, N, C], model_label_names="a=entailment,b=contradiction") is None
    with pytest.raises(BiasAuditError, match="unknown label 'n'"):
        read_corpus([("a", "b", "yes"), ("a", "c", "n")], label_names="yes=entailment")


def test_pairs_show_replies_beside_the_labels_that_were_read_in_them():
    result = probe.evaluate(probe.load_predictions(["It is neutral."]), [("a", "b", N)])
    assert result.pairs[["reply", "predicted_label"]].to_numpy().tolist() == [["It is neutral.", N]]


def test_a_users_words_count_in_replies():
    assert read_as("Maybe, I think.", [E, N], model_label_names="maybe=neutral") == N


def test_a_reply_with_no_label_is_wrong_and_is_shown():
    corpus = [("a", "b", E), ("a", "c", E), ("a", "d", C), ("a", "e", N)]
    replies = probe.load_predictions([E, "No idea", "No idea", N])
    result = probe.evaluate(replies, corpus, details=True)
    (model,) = result.to_dict()["models"]
    assert (model["accuracy"], model["unanswered"]) == (0.5, 2)
    assert model["unanswered_replies"] == [{"reply": "No idea", "pairs": 2}]
    assert model["groups"][0]["confusion"][E] == {E: 1, N: 0, C: 0, "(no answer)": 1}
    assert "2 of 4 pairs" in result.warnings[0]
    assert "No idea      2" in str(result)
    assert result.plot().axes


def test_an_empty_line_is_an_empty_reply_where_the_count_says_so(file):
    def accuracy(corpus):
        return probe.evaluate(probe.load_predictions(file), corpus).to_frame().accuracy[0]

    write(file, "Entailment, I think.\n\nneutral\n")
    assert accuracy([("a", "b", E), ("a", "c", C), ("a", "d", N)]) == 2 / 3
    assert accuracy([("a", "b", E), ("a", "d", N)]) == 1
    assert accuracy([("a", "b", E), ("a", "c", "-"), ("a", "d", N)]) == 1
    with pytest.raises(BiasAuditError, match="empty lines"):
        accuracy([("a", "b", "-"), ("a", "c", E), ("a", "d", N)])


def test_real_replies_are_read_as_their_authors_read_them(data):
    path = data / "challenge" / "mnli_llm_answers_gpt4o.csv.gz"
    corpus = read_corpus(path, label_column="label_true")
    models = probe.load_predictions(path, prediction_column=["raw_response", "predicted_label"])
    pairs = probe.evaluate(models, corpus).pairs
    ours, theirs = pairs["predicted_label:raw_response"], pairs["predicted_label:predicted_label"]
    assert ours.tolist() == theirs.tolist()
