"""A few GRPO steps on the CPU. They show that the parts fit; a model this small learns no Hanja from them.

pip install trl
han2han prompts --split train --format grpo > train.jsonl
python train.py train.jsonl
"""

import argparse

from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer

from han2han_assets.evaluation import reward

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("prompts")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--steps", type=int, default=3)
parser.add_argument("--out", default="grpo-model")
options = parser.parse_args()

prompts = load_dataset("json", data_files=options.prompts, split="train")
short = prompts.filter(lambda row: len(row["reference"]) <= 20)  # this tokenizer spends three tokens on a syllable
settings = GRPOConfig(
    output_dir=options.out,
    max_steps=options.steps,
    per_device_train_batch_size=4,
    num_generations=4,
    max_completion_length=64,
    temperature=0.7,
    learning_rate=1e-5,
    logging_steps=1,
    use_cpu=True,
    bf16=False,
    gradient_checkpointing=False,
    report_to="none",
    save_strategy="no",
)
trainer = GRPOTrainer(model=options.model, reward_funcs=reward, args=settings, train_dataset=short)
trainer.train()
trainer.save_model()
