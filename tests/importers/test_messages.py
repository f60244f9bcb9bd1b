"""Messages in each API's shape, and the images in them."""

import json

import pytest

from auditor.domain.transcript import Image, Placeholder
from auditor.importers import limits
from auditor.importers.images import Images
from auditor.importers.messages import read_messages
from tests.transcripts import assistant, encoded, outline, png, user

CALL = {"id": "c", "type": "function", "function": {"name": "ls", "arguments": '{"in": "/"}'}}
STEPS = {
    "OpenAI chat": [
        assistant(None, reasoning_content="Hm", tool_calls=[CALL]),
        {"role": "tool", "tool_call_id": "c", "content": "bin"},
    ],
    "OpenAI Responses": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
        {"type": "function_call", "id": "fc", "call_id": "c", **CALL["function"]},
        {"type": "function_call_output", "call_id": "c", "output": "bin"},
    ],
    "Anthropic": [
        assistant(
            [
                {"type": "thinking", "thinking": "Hm", "signature": "x"},
                {"type": "tool_use", "id": "c", "name": "ls", "input": {"in": "/"}},
            ]
        ),
        user([{"type": "tool_result", "tool_use_id": "c", "content": "bin"}]),
    ],
    "Inspect": [
        assistant(
            [{"type": "reasoning", "reasoning": "gAAA", "redacted": True, "summary": "Hm"}],
            tool_calls=[{"id": "c", "function": "ls", "arguments": {"in": "/"}}],
        ),
        {"role": "tool", "tool_call_id": "c", "function": "ls", "content": "bin"},
    ],
    "OpenTelemetry": [
        {
            "role": "assistant",
            "parts": [
                {"type": "reasoning", "content": "Hm"},
                {"type": "tool_call", "id": "c", "name": "ls", "arguments": {"in": "/"}},
            ],
        },
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c", "response": "bin"}]},
    ],
}


@pytest.mark.parametrize("shape", STEPS)
def test_every_shape_gives_the_same_turns(shape):
    transcript = read_messages(json.dumps([user("Look"), *STEPS[shape]]), Images())
    call = {"type": "tool_call", "id": "c", "name": "ls", "arguments": {"in": "/"}}
    assert transcript.to_messages() == [
        {"role": "user", "parts": [{"type": "text", "text": "Look"}]},
        {"role": "assistant", "parts": [{"type": "reasoning", "text": "Hm"}, call]},
        {"role": "tool", "parts": [{"type": "tool_result", "id": "c", "text": "bin"}]},
    ]
    assert read_messages(transcript.to_messages(), Images()) == transcript


@pytest.mark.parametrize(
    "text", ["Hello", "[]", '{"type": "cake"}', '[{"role": "chef"}]', '[{"role": "user", "cont']
)
def test_other_text_is_no_transcript(text):
    assert read_messages(text, Images()) is None


@pytest.mark.parametrize(
    ("part", "shown"),
    [
        ({"type": "input_audio", "input_audio": {"data": "UklG"}}, "[audio, not shown]"),
        ({"type": "file", "file": {"filename": "a.pdf"}}, "[file, not shown: a.pdf]"),
        ({"type": "blob", "modality": "video", "content": "AAAA"}, "[video, not shown]"),
        ({"type": "hologram"}, "[hologram, not shown]"),
    ],
)
def test_a_part_that_cant_be_shown_is_named(part, shown):
    (one,), (other,) = (
        read_messages([user([given])], Images()).parts() for given in (part, part | {"more": 1})
    )
    assert one.text == shown
    assert one != other


def test_failures_and_broken_arguments_are_shown():
    broken = {"function": {"name": "ls", "arguments": '{"in": '}}
    failure = {"role": "tool", "content": "", "error": {"message": "No such folder"}}
    assert outline(read_messages([assistant("", tool_calls=[broken]), failure], Images())) == [
        'assistant tool_call: ls {"in":',
        "tool tool_result: Error: No such folder",
    ]


def test_a_user_speaks_after_anthropics_tool_results():
    result = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "1"}]}
    transcript = read_messages([user([result, {"type": "text", "text": "Go on"}])], Images())
    assert outline(transcript) == ["tool tool_result: 1", "user: Go on"]


def test_one_picture_in_every_shape_is_kept_once():
    data, images = encoded(png()), Images()
    uri = f"data:image/jpeg;base64,{data}"
    parts = [
        {"type": "image_url", "image_url": {"url": uri}},
        {"type": "input_image", "image_url": uri},
        {"type": "image", "image": uri},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}},
        {"type": "blob", "modality": "image", "content": data},
        {"inlineData": {"mimeType": "image/png", "data": data}},
    ]
    (image,) = set(read_messages([user(parts)], images).parts())
    assert image.media_type == "image/png"
    assert images.take() == {image: png()}


def test_both_base64_alphabets_are_read():
    picture, images = png() + b"\xfb\xef\xbe" * 2 + b"\xff" * 6, Images()
    standard = encoded(picture)
    image = images.encoded(standard.replace("+", "-").replace("/", "_").rstrip("="))
    assert images.encoded(standard) == image
    assert images.take() == {image: picture}


def test_a_path_must_stay_inside_the_folder(tmp_path):
    folder, outside = tmp_path / "run", tmp_path / "private.png"
    (folder / "pictures").mkdir(parents=True)
    (folder / "pictures/a.png").write_bytes(png(1))
    outside.write_bytes(png(2))
    (folder / "link.png").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    images = Images([folder])
    for place in ("../private.png", str(outside), outside.as_uri(), "link.png", "up/private.png"):
        assert "is not in the imported folder" in images.at(place).text
    assert isinstance(Images().at(str(outside)), Placeholder)
    assert isinstance(images.at("pictures/a.png"), Image)
    assert list(images.take().values()) == [png(1)]


def test_an_address_is_only_named():
    part = Images().at("https://pictures.invalid/a.png")
    assert part.detail == "only its address is given, https://pictures.invalid/a.png"


def test_limits(monkeypatch):
    images = Images()
    assert (
        images.encoded(encoded(png()[:16] + (8000).to_bytes(4) * 2)).detail
        == "more than 50 megapixels"
    )
    assert "not a PNG" in images.encoded(encoded(b"<svg/>")).detail
    assert "not a PNG" in images.encoded(encoded(png()[:20])).detail
    monkeypatch.setattr(limits, "IMAGE_BYTES", 10)
    assert "larger than" in images.encoded(encoded(png())).detail
    assert images.take() == {}


@pytest.mark.parametrize(("kind", "quality"), [("jpeg", 80), ("webp", 80), ("webp", 100)])
def test_sizes_agree_with_qts_encoders(kind, quality, tmp_path, monkeypatch):
    from PySide6.QtGui import QImage

    picture = QImage(30, 20, QImage.Format.Format_RGB32)
    picture.fill(0)
    assert picture.save(str(tmp_path / f"a.{kind}"), quality=quality)
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 600)
    assert Images([tmp_path]).at(f"a.{kind}").media_type == f"image/{kind}"
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 599)
    assert isinstance(Images([tmp_path]).at(f"a.{kind}"), Placeholder)
