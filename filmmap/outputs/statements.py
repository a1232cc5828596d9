"""The sentences that sum a survey up, for the terminal and the map alike."""

from typing import Any

from filmmap.language import Wording


def findings(summary: dict[str, Any], say: Wording) -> list[str]:
    return [
        say("{used} images used, {skipped} skipped.", used=summary["frames_used"], skipped=summary["frames_skipped"]),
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
        lines = [
            say(
                "Weight comes from {n} quadrats dug to {depth:g} cm (R² {r2:.2f}, "
                "RMSE {rmse:.1f} kg/hm², leaving out whole fields).",
                n=fit["n"],
                depth=fit["depth_cm"],
                r2=fit["r2"],
                rmse=fit["rmse_kg_hm2"],
            ),
            say(
                "Grades are filmmap's convention, in multiples of the 75 kg/hm² limit. "
                "This is screening, not a GB/T 25413 determination."
            ),
        ]
    else:
        lines = [
            say(
                "No calibration, so no weight and no grade. "
                "Dig and weigh at the places in the quadrats layer, then give --quadrats."
            )
        ]
    lines.append(
        say("The smallest piece that this imagery can show is {size:.2g} cm².", size=summary["smallest_piece_cm2"])
    )
    if summary["shipped_model"]:
        lines.append(say("The shipped detector has not been validated on real mulch. Check the photos."))
    return lines
