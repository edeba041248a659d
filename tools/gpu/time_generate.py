"""usage: time_generate.py MODEL DEVICE PROMPT_TOKENS NEW_TOKENS REPEATS

Prints the median milliseconds of transformers' own greedy `generate` in float16, after one warm-up.
"""

import statistics
import sys
import time

import torch
import transformers


def median_ms(folder: str, device: str, prompt_tokens: int, new_tokens: int, repeats: int) -> float:
    # At its best: cuDNN's attention would build a plan at every step.
    torch.backends.cuda.enable_cudnn_sdp(False)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float16).to(device)
    prompt = torch.arange(100, 100 + prompt_tokens, device=device)[None]
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        model.generate(prompt, do_sample=False, min_new_tokens=new_tokens, max_new_tokens=new_tokens).tolist()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


if __name__ == "__main__":
    print(median_ms(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])))
