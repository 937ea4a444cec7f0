"""Write docs/components.md from the built-in components: python -m tests.manual.reference"""

from pathlib import Path

from click.testing import CliRunner

import irframe
from irframe.api.hooks import KINDS
from irframe.cli.catalogue import show
from irframe.composition.discovery import BUILT_IN, registry
from irframe.composition.modalities import presets

PAGE = Path(__file__).parents[2] / "docs" / "components.md"


def _recipes():
    yield "| Preset | Modality | Settings |\n|---|---|---|"
    for preset, modalities in {None: irframe.Spec().modalities, **presets()}.items():
        for modality in modalities:
            settings = irframe.Spec(preset=preset).resolve(modality).settings()
            shown = [
                f"`{name}={getattr(value, 'name', value)}`"
                for name, value in settings.items()
                if name != "seed"
            ]
            yield f"| {f'`{preset}`' if preset else 'default'} | {modality} | {' '.join(shown)} |"


def page():
    parts = [
        "# Components",
        "This page is generated from the built-ins. `irframe show KIND NAME` prints the same for any installed "
        "component, and `irframe compose --preset NAME --modality MODALITY` prints a preset with all its options.",
        "\n".join(_recipes()),
    ]
    for kind in KINDS:
        parts.append(f"## {kind.capitalize()}s")
        for entry in registry().of_kind(kind):
            if entry.provider == BUILT_IN:
                shown = CliRunner().invoke(show, [kind, entry.name]).output
                body = shown.partition("\n\n")[2].partition("\nCombines with")[0].strip()
                parts.append(f"### `{entry.name}`\n\n```text\n{body}\n```")
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
