"""Whole responses of language models' APIs, as their batch services write them."""

import json

import pandas as pd
import pytest
from helpers import C, E, N, jsonl, write

from bias_audit import BiasAuditError, probe

GOLD = [E, N, C, E, N, C]
CORPUS = [
    {"id": f"k{n}", "premise": f"P {n}", "hypothesis": f"H {n}", "label": g}
    for n, g in enumerate(GOLD)
]
THOUGHT = "It could be entailment, neutral or contradiction."


def of_openai(body, status=200):
    return {"id": "batch_req_1", "response": {"status_code": status, "body": body}, "error": None}


def chat(content, **more):
    message = {"role": "assistant", "content": content, "refusal": None} | more
    return of_openai(
        {"id": "c1", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    )


def responses(part):
    thinking = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": THOUGHT}]}
    message = {"type": "message", "role": "assistant", "content": [part]}
    return of_openai({"error": None, "output": [thinking, message], "text": {"format": {}}})


def of_anthropic(*parts, stop="end_turn"):
    message = {"id": "m1", "type": "message", "role": "assistant", "content": parts}
    return {"result": {"type": "succeeded", "message": message | {"stop_reason": stop}}}


def tool_call(label):
    call = {"name": "judge", "arguments": json.dumps({"label": label})}
    return chat(None, tool_calls=[{"type": "function", "function": call}])


EXPIRED = {"id": "batch_req_2", "response": None, "error": {"code": "batch_expired"}}
REJECTED = of_openai({"error": {"message": "Not neutral."}}, 400)
SORRY = "I must stay neutral."
# For each API: a row that answers, one that failed and one that was refused.
APIS = {
    "chat": (lambda x: chat(f"I checked.\n\n{x}"), EXPIRED, chat(None, refusal=SORRY)),
    "parts": (lambda x: chat([{"type": "text", "text": x}]), REJECTED, chat(None, refusal=SORRY)),
    "tool call": (tool_call, EXPIRED, chat(None, refusal=SORRY)),
    "responses": (
        lambda x: responses({"type": "output_text", "text": x}),
        REJECTED,
        responses({"type": "refusal", "refusal": SORRY}),
    ),
    "anthropic": (
        lambda x: of_anthropic(
            {"type": "thinking", "thinking": THOUGHT}, {"type": "text", "text": x}
        ),
        {"result": {"type": "errored", "error": {"type": "overloaded_error"}}},
        of_anthropic({"type": "text", "text": SORRY}, stop="refusal"),
    ),
}


def batch(api):
    answer, failed, refused = APIS[api]
    rows = [*map(answer, [E, N, C, C]), refused, failed]
    return [row | {"custom_id": f"k{n}"} for n, row in enumerate(rows)][::-1]


def model_of(predictions, **options):
    result = probe.evaluate(probe.load_predictions(predictions, **options), CORPUS)
    return result.to_dict()["models"][0]


@pytest.mark.parametrize("form", ["jsonl", "csv", "frame", "flat csv", "flat frame"])
@pytest.mark.parametrize("api", APIS)
def test_a_batchs_output_needs_no_option(file, api, form):
    frame = pd.read_json(write(file, jsonl(batch(api))), lines=True)
    if "flat" in form:
        frame = pd.json_normalize(json.loads(json.dumps(batch(api))))
    if "csv" in form:
        frame.to_csv(file, index=False)
    model = model_of(frame if "frame" in form else file)
    assert (model["accuracy"], model["matched"]["columns"]) == (3 / 6, ["custom_id"])
    unanswered = {each["reply"]: each["pairs"] for each in model["unanswered_replies"]}
    assert unanswered == {"(refusal)": 1, "(failed request)": 1}


@pytest.mark.parametrize(
    "path", ["", ".body.choices", ".body.choices.0", ".body.choices.0.message.content"]
)
def test_any_path_towards_the_text_gives_the_text(file, path):
    model = model_of(write(file, jsonl(batch("chat"))), prediction_column=f"response{path}")
    assert (model["accuracy"], model["unanswered"]) == (3 / 6, 2)


def test_a_column_of_a_flattened_batch_can_be_named():
    model = model_of(pd.json_normalize(batch("chat")), prediction_column="response.body.choices")
    assert (model["accuracy"], model["unanswered"]) == (3 / 6, 2)


def test_a_reply_is_kept_beside_a_column_that_starts_with_its_name():
    assert model_of([{"response": x, "response.status_code": 200} for x in GOLD])["accuracy"] == 1


def test_a_status_that_was_saved_as_text(file):
    assert model_of(write(file, jsonl(batch("chat")).replace("200", '"200"')))["accuracy"] == 3 / 6


def test_of_several_choices_one_must_be_named():
    rows = [chat(label) | {"custom_id": f"k{n}"} for n, label in enumerate(GOLD)]
    for row in rows:
        row["response"]["body"]["choices"] += chat(E)["response"]["body"]["choices"]
    with pytest.raises(BiasAuditError, match="2 choices"):
        model_of(rows)
    assert model_of(rows, prediction_column="response.body.choices.1")["accuracy"] == 2 / 6


def test_a_structured_reply_is_not_taken_for_a_response():
    replies = [json.dumps({"type": "text", "label": label}) for label in GOLD]
    assert model_of({"response": replies})["accuracy"] == 1
    rows = [{"response": {"label": label, "type": "verdict"}} for label in GOLD]
    assert model_of(rows, prediction_column="response.label")["accuracy"] == 1


def test_the_samples_of_an_inspect_log(file):
    samples = [
        {"id": row["id"], "epoch": epoch, "target": row["label"]}
        | {"output": chat(answer)["response"]["body"], "scores": {"match": {"answer": answer}}}
        for epoch in (1, 2)
        for row in CORPUS[::-1]
        for answer in [row["label"] if epoch == 1 else E]
    ]
    write(file, json.dumps({"version": 2, "eval": {"task": "nli"}, "samples": samples}))
    for column in ("scores.match.answer", "output"):
        models = probe.load_predictions(f"{file}::samples", prediction_column=column)
        table = probe.evaluate(models, CORPUS).to_frame()
        assert dict(zip(table.model, table.accuracy, strict=True)) == {
            "epoch 1": 1,
            "epoch 2": 1 / 3,
        }
