"""Speaks a sentence without noise, and finds it twice between silences."""

import sys

import numpy as np
import sherpa_onnx
from answer import answer

folder, detector_model = sys.argv[1:]
voice = sherpa_onnx.OfflineTtsVitsModelConfig(
    model=f"{folder}/voice.onnx",
    tokens=f"{folder}/tokens.txt",
    noise_scale=0,
    noise_scale_w=0,
)
speaker = sherpa_onnx.OfflineTts(
    sherpa_onnx.OfflineTtsConfig(model=sherpa_onnx.OfflineTtsModelConfig(vits=voice))
)
sentence = sherpa_onnx.GenerationConfig()
sentence.phoneme_codepoints = [list(map(ord, "ˈoʊnli wˈʌn fˈaɪl ʌv ðɪs pɹˈoʊɡɹæm wʌz ɹᵻplˈeɪst."))]
audio = speaker.generate("Only one file of this program was replaced.", sentence)

RATE = 16000
places = np.arange(0, len(audio.samples), audio.sample_rate / RATE)
speech = np.interp(places, np.arange(len(audio.samples)), audio.samples)
signal = np.concatenate([np.zeros(RATE), speech] * 2 + [np.zeros(RATE)]).astype(np.float32)
config = sherpa_onnx.VadModelConfig(
    silero_vad=sherpa_onnx.SileroVadModelConfig(model=detector_model), sample_rate=RATE
)
detector = sherpa_onnx.VoiceActivityDetector(config, buffer_size_in_seconds=30)
for start in range(0, len(signal), 512):
    detector.accept_waveform(signal[start : start + 512])
segments = []
while not detector.empty():
    segments.append([detector.front.start, len(detector.front.samples)])
    detector.pop()
answer({"speech": [float(sample) for sample in audio.samples], "segments": segments})
