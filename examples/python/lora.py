"""100 devices fine-tune LoRA adapters on DistilGPT2, which is held once and never sent.

It needs `pip install torch transformers peft`, and downloads the model (350 MB).
Usage: python lora.py TEXT_FILE
"""

import resource
import sys
from pathlib import Path

import peft
import swarm_sim as ss
import torch
import transformers

MODEL, DEVICES, STEPS = "distilbert/distilgpt2", 100, 32

torch.manual_seed(1)
adapters = peft.LoraConfig(r=8, lora_alpha=32, target_modules=["c_attn"], fan_in_fan_out=True)
net = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(MODEL), adapters)

text = Path(sys.argv[1]).read_text("utf-8")
tokens = torch.tensor(
    transformers.AutoTokenizer.from_pretrained(MODEL)(text, verbose=False).input_ids
)
windows = tokens.unfold(0, STEPS + 1, STEPS)[: 4 * DEVICES + 40]
data = ss.Data((windows[:, :-1], windows[:, 1:]), task="tokens", test_fraction=40 / len(windows))

scenario = {
    "topology": {"kind": "star", "devices": DEVICES},
    "algorithm": {"kind": "fedavg", "rounds": 3, "fraction": 0.1},
    "training": {"optimizer": "adam", "learning_rate": 0.002, "batch_size": 2},
    "evaluation": {"every_rounds": 1},
}
run = ss.run(scenario, model=net, data=data, on_evaluation=lambda it: print(it.metrics))
print(run)
print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
