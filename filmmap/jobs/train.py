"""Training a model on the user's own labels."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any, Unpack

from filmmap.errors import InputError, require_between
from filmmap.files import File
from filmmap.inference.opening import open_finder
from filmmap.inference.segmentor import Segmentor
from filmmap.jobs.evaluate import score_examples
from filmmap.jobs.labelled import LabelOptions, read_labelled
from filmmap.labels.splitting import split
from filmmap.progress import Report, reporting
from filmmap.result_folder import require_new, write_new
from filmmap.training.own_crops import own_crops


def train(
    data: File,
    output: File,
    *,
    model: File | None = None,
    arch: str | None = None,
    steps: int = 3000,
    seed: int = 0,
    progress: bool | Report = True,
    **label_options: Unpack[LabelOptions],
) -> dict[str, Any]:
    """Fine-tune the shipped model, or `model`, write it to `output`, and return the scores on held-out photos.

    With `arch`, that paper's network is trained from the start instead.
    A run that is stopped goes on from its checkpoint when it is started again.
    """
    try:
        from filmmap.training.export import TILE, export
        from filmmap.training.fine_tuning import network_from
        from filmmap.training.loop import Recipe, fit, pixel_loss
        from filmmap.training.papers.catalogue import ARCHITECTURES
    except ModuleNotFoundError as error:
        raise InputError(f'Training needs {error.name}. In filmmap\'s folder, run: pip install ".[train]"') from None

    require_between("--steps", steps, 1, 10**7)
    require_between("--seed", seed, 0, 10**9)
    if arch and arch not in ARCHITECTURES:
        raise InputError(f"--arch {arch}: choose from {', '.join(ARCHITECTURES)}.")
    if arch and model:
        raise InputError(f"--arch {arch} trains a new network, and cannot start from {model}. Leave one of them out.")
    output = Path(output)
    require_new(output)
    base = Segmentor(Path(model) if model else None)
    if arch:
        paper = ARCHITECTURES[arch]
        network, recipe, loss = paper.untrained(seed), paper.recipe(steps, seed), paper.loss
    else:
        network, recipe, loss = network_from(base.path), Recipe(steps, learning_rate=3e-4, seed=seed), pixel_loss
    with (
        reporting(progress) as report,
        tempfile.TemporaryDirectory() as scratch,
        read_labelled(Path(data), base.resolution_mm, report, **label_options) as (examples, unlabelled),
    ):
        training, validation, method = split(examples)
        before, _ = score_examples(base, validation, None, report)
        crops = own_crops(training, base, seed, report)
        run = hashlib.sha256(repr((base.sha256, arch, recipe, crops.fingerprint())).encode()).hexdigest()[:10]
        checkpoint = output.with_name(f"{output.name}.{run}.checkpoint")
        trained = Path(scratch, output.name)
        network = fit(network, crops, recipe, checkpoint, report, loss=loss)
        export(network, base.resolution_mm, trained, 0 if arch else base.piece_threshold, TILE if arch else None)
        after, _ = score_examples(open_finder(trained), validation, None, report)
        write_new(output, trained.read_bytes())
    checkpoint.unlink()
    counts = {"trained_on": len(training), "held_out": len(validation), "photos_without_labels": unlabelled}
    return counts | {"split": method, "before": before, "after": after}
