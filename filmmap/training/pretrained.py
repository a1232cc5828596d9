"""ImageNet weights from the Hugging Face hub. They are fetched once, and cached."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from filmmap.errors import InputError


def pretrained_weights(name: str) -> dict[str, Tensor]:
    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise InputError(
            f"{name}: these starting weights could not be fetched ({error}). "
            "Go online once, or set HF_ENDPOINT to a mirror of the Hugging Face hub."
        ) from None
