"""Write resnet50.onnx and labels.txt, from the weights of microsoft/resnet-50 on the hub."""

from pathlib import Path

import torch
import transformers

model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
photo = torch.zeros(1, 3, 224, 224)
torch.onnx.export(model.eval(), (photo,), "resnet50.onnx", external_data=False, verbose=False)
labels = [model.config.id2label[index] for index in range(model.config.num_labels)]
Path("labels.txt").write_text("\n".join(labels) + "\n", encoding="utf-8")
