"""The example detect_speech hears what Silero VAD hears on onnxruntime, in any kind of WAV file."""

import re
import struct
import subprocess
import wave
import zipfile

import numpy as np
import onnxruntime
import pytest

from harness import EXAMPLES, run

DETECT = EXAMPLES / "detect_speech"
RATE, WINDOW, OVERLAP = 16000, 512, 64
SENTENCES = ["The ferry leaves at seven", "so we should walk down soon"]
SPOKEN_RATE = 22050


@pytest.fixture(scope="module")
def model(silero_wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return zipfile.ZipFile(silero_wheel).extract("silero_vad/data/silero_vad.onnx", folder)


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    """Each sentence follows a second of silence, and the recording ends within the last one."""
    path = tmp_path_factory.mktemp("speech") / "sentence.wav"
    parts = []
    for sentence in SENTENCES:
        run("espeak-ng", "-z", "-w", path, sentence)
        with wave.open(str(path)) as file:
            assert file.getframerate() == SPOKEN_RATE
            parts += [np.zeros(SPOKEN_RATE), np.frombuffer(file.readframes(10**6), "<i2") / 2**16]
    return np.concatenate(parts)[: -SPOKEN_RATE // 4]


def resampled(samples, rate):
    count = len(samples) * rate // SPOKEN_RATE
    return np.fft.irfft(np.fft.rfft(samples), count) * count / len(samples)


def wav(samples, rate, bits=16, channels=1, is_streamed=False):
    """Return a file in which only the last channel has sound. 32 bits are floats."""
    frames = np.zeros((len(samples), channels))
    frames[:, -1] = samples
    if bits == 32:
        data = frames.astype("<f4").tobytes()
    else:
        wide = (frames * 2**31).astype("<i4").reshape(-1, 1).view(np.uint8)
        data = wide[:, 4 - bits // 8 :].tobytes()
    tag, size = 3 if bits == 32 else 1, channels * bits // 8
    layout = struct.pack("<HIIHH", channels, rate, rate * size, size, bits)
    layout = struct.pack("<H", tag) + layout
    chunks = b"WAVEfmt " + struct.pack("<I", len(layout)) + layout + b"LIST\4\0\0\0INFO"
    length = 0x7FFFF000 if is_streamed else len(data)
    total = struct.pack("<I", len(chunks) + 8 + length)
    return b"RIFF" + total + chunks + b"data" + struct.pack("<I", length) + data


@pytest.fixture(scope="module")
def probabilities(model, speech):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    samples = resampled(speech, RATE).astype(np.float32)
    padded = np.pad(samples, (OVERLAP, -len(samples) % WINDOW))
    state, heard = np.zeros((2, 1, 128), np.float32), []
    for start in range(0, len(samples), WINDOW):
        window = padded[None, start : start + OVERLAP + WINDOW]
        output, state = session.run(None, {"input": window, "state": state, "sr": np.array(RATE)})
        heard.append(output.item())
    return np.array(heard)


@pytest.fixture(scope="module")
def segments(probabilities, speech):
    """Speech starts at 0.5. It ends under 0.35, if 100 ms pass before the next start."""
    marks = "".join("S" if p >= 0.5 else "_" if p < 0.35 else "?" for p in probabilities)
    found = re.finditer(r"S.*?(?=_[_?]{3,}_|$)", marks)
    times = np.minimum(np.array([m.span() for m in found]) * WINDOW, len(resampled(speech, RATE)))
    assert len(times) == len(SENTENCES) and abs(times[0, 0] / RATE - 1) < 0.1
    return times / RATE


def times_in(output):
    return np.array(re.findall(r"^speech from (\S+) to (\S+) s$", output, re.M), float)


def test_it_agrees_with_onnxruntime(model, speech, probabilities, segments, tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(resampled(speech, RATE), RATE, bits=32))
    printed = run(DETECT, model, tmp_path / "a.wav", "--probabilities").split()
    np.testing.assert_allclose(np.array(printed, float), probabilities, atol=1e-4)
    np.testing.assert_allclose(
        times_in(run(DETECT, model, tmp_path / "a.wav")), segments, atol=1e-3
    )


@pytest.mark.parametrize(("rate", "bits", "channels"), [(44100, 16, 2), (48000, 24, 1)])
def test_other_rates_and_channels(model, speech, segments, rate, bits, channels, tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(resampled(speech, rate), rate, bits, channels))
    times = times_in(run(DETECT, model, tmp_path / "a.wav"))
    # Another filter and another loudness may move an edge to the next window.
    np.testing.assert_allclose(times, segments, atol=WINDOW / RATE + 1e-3)


def test_it_reports_before_a_pipe_has_ended(model, speech, segments):
    command = ["timeout", "60", DETECT, model, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.stdin.write(wav(resampled(speech, RATE), RATE, bits=32, is_streamed=True))
        program.stdin.flush()
        first = program.stdout.readline().decode()
        program.stdin.close()
        rest = program.stdout.read().decode()
    assert program.returncode == 0
    np.testing.assert_allclose([*times_in(first), *times_in(rest)], segments, atol=1e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>Not found</html>" * 9, "Format not recognised"),
        (wav([0, np.nan], RATE, bits=32), "not a finite number"),
        (wav([0] * 99, 1), "ratio"),
    ],
    ids=["html", "nan", "rate"],
)
def test_a_bad_file_is_named(model, content, message, tmp_path):
    (tmp_path / "bad.wav").write_bytes(content)
    assert re.search(f"bad.wav: .*{message}", run(DETECT, model, tmp_path / "bad.wav", status=1))
