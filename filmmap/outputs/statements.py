"""The sentences that sum a survey up, for the terminal, the map and the reports alike."""

from collections import Counter
from typing import Any

from filmmap.assessment.calibration import PAPER
from filmmap.assessment.grades import Rules
from filmmap.language import Wording
from filmmap.outputs.legend import state_labels

_MOST_ROWS_NAMED = 30
_SMALLEST_AT_5_MM_CM2 = 1.0


def span(low: float | None, high: float | None, digits: int) -> str | None:
    if low is None:
        return None
    if high is None:
        return f"≥ {low:,.{digits}f}"
    return f"{low:,.{digits}f}{'–' if low >= 0 else ' … '}{high:,.{digits}f}"


def findings(summary: dict[str, Any], say: Wording) -> list[str]:
    images = say(
        "{used} images used, {skipped} skipped.", used=summary["frames_used"], skipped=summary["frames_skipped"]
    )
    if summary["coverage_pct"] is None:
        counted = say(
            "{observed:,.1f} m² seen, {pieces:,} pieces.", observed=summary["observed_m2"], pieces=summary["pieces"]
        )
        return [images, f"{counted}\n{only_boxes(say)}"]
    return [
        images,
        say(
            "{observed:,.1f} m² seen, {film:,.2f} m² of film in {pieces:,} pieces: {coverage:.2f}% coverage.",
            observed=summary["observed_m2"],
            film=summary["film_m2"],
            pieces=summary["pieces"],
            coverage=summary["coverage_pct"],
        ),
    ]


def caveats(summary: dict[str, Any], say: Wording) -> list[str]:
    if fit := summary["calibration"]:
        lines = calibration_lines(fit, say) + _rule_lines(summary, say)
    else:
        lines = [
            say(
                "No calibration, so no weight and no grade. "
                "Dig at the places in dig_list.csv, fill in their weights, and give it to filmmap assess as --quadrats."
            )
        ]
    review = summary["review"]
    if review["wrong"] or review["right"]:
        lines.append(
            say("Pieces rejected on review: {wrong:,} ({wrong_m2:.3f} m²). Pieces confirmed: {right:,}.", **review)
        )
    if review["added"]:
        lines.append(say("Editing has changed the number of stored pieces by {added:+,}.", **review))
    lines.append(
        say("The smallest piece that this imagery can show is {size:.2g} cm².", size=summary["smallest_piece_cm2"])
    )
    if summary["shipped_model"]:
        lines.append(say("The shipped detector has not been validated on real mulch. Check the photos."))
        if summary["smallest_piece_cm2"] > _SMALLEST_AT_5_MM_CM2:
            lines.append(
                say(
                    "Some pixels are coarser than 5 mm, so much film is missed: over half at 10 mm, and nearly all "
                    "at 25 mm. Pale ground can also be taken for film. Fly lower, for pixels of 3 mm."
                )
            )
    return lines


def calibration_lines(fit: dict[str, Any], say: Wording) -> list[str]:
    if fit["model"] == PAPER:
        return [papers_units(say), say("That line reads far lower than field surveys do, so it clears no field.")]
    lines = [
        say(
            "Weight comes from {n} quadrats in {fields} fields, dug to {depth_cm:g} cm (R² {r2:.2f}, "
            "RMSE {rmse_kg_hm2:.1f} kg/hm², leaving out whole fields).",
            **fit,
        )
    ]
    if fit["covariates"]:
        names = ", ".join(fit["covariates"])
        lines.append(say("It also uses {names}. A field that lacks these is weighed by coverage alone.", names=names))
    elif any(score["model"] == "coverage_alone" for score in fit["compared"]):
        lines.append(say("The covariates did not improve the fit, and are not used."))
    if not fit["imagery"]["detector_sha256"]:
        lines.append(say("The sheet gave its own coverage, so its model and resolution could not be checked."))
    lines += [say("Left out of the calibration: {row}.", row=row) for row in fit["left_out"][:_MOST_ROWS_NAMED]]
    if (more := len(fit["left_out"]) - _MOST_ROWS_NAMED) > 0:
        lines.append(say("... and {count} more rows, listed in the JSON file.", count=more))
    return lines


def _rule_lines(summary: dict[str, Any], say: Wording) -> list[str]:
    rules, depth, labels = Rules(**summary["rules"]), summary["calibration"]["depth_cm"], state_labels(say)
    share, low, high = rules.shares(depth)
    doubts = Counter(row["doubt"] for row in summary["fields"] if row["doubt"])
    lines = [say("Undetermined ({count}): {doubt}.", count=n, doubt=labels[doubt]) for doubt, n in doubts.items()]
    if low < 1:
        lines.append(
            say(
                "The top {depth:g} cm is assumed to hold {share:.0%} ({low:.0%}-{high:.0%}) of the film in 0-30 cm.",
                depth=depth,
                share=share,
                low=low,
                high=high,
            )
        )
    return [
        *lines,
        say(
            "The limit is {limit:g} kg/hm². The grades are a convention, not a standard. "
            "This is screening, not a GB/T 25413 determination.",
            limit=rules.limit,
        ),
    ]


def only_boxes(say: Wording) -> str:
    return say(
        "This model gives only boxes, so there is no coverage, weight or verdict. For those, give it as --detector."
    )


def papers_units(say: Wording) -> str:
    return say("Weight is from the RDT-Net paper's y = 1.45044x - 0.147; its units are assumed: % and g/m² in 0-10 cm.")


def blank_is_unknown(say: Wording) -> str:
    return say("Ground that was not photographed is left blank: it is not known to be clean.")


def estimate_caveat(say: Wording) -> str:
    return say(
        "The estimate is kriged between the photos, not measured. It is given only for fields where, "
        "in cross-validation, it beat the field's mean."
    )


def comparison_caveat(say: Wording) -> str:
    return say("This is the fall in film seen on the surface, not a recovery rate by mass. Ploughing lowers it too.")


def model_labels(say: Wording) -> dict[str, str]:
    return {
        "ridge": say("Ridge"),
        "linear": say("Linear"),
        "random_forest": say("Random forest"),
        "svr": say("Support vector (SVR)"),
        "coverage_alone": say("Without covariates"),
    }
