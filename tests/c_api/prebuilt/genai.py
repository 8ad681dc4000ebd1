"""Generates greedily from a prompt."""

import sys

import onnxruntime_genai as genai
from answer import answer

model = genai.Model(sys.argv[1])
tokenizer = genai.Tokenizer(model)
parameters = genai.GeneratorParams(model)
parameters.set_search_options(max_length=40, do_sample=False)
generator = genai.Generator(model, parameters)
question = "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n"
generator.append_tokens(tokenizer.encode(question))
while not generator.is_done():
    generator.generate_next_token()
answer(tokenizer.decode(generator.get_sequence(0)))
