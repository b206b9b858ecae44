"""Writes a fit's result as a contactor file: the one that it started from, with new values."""

import io
import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ..data.text_files import read_text
from ..scenario.contactor_file import FORMAT
from ..scenario.document import MOST_BYTES
from ..scenario.draft import SOCKET, Draft


def contactor_text(draft: Draft, parameters: list[dict[str, Any]], name: str, folder: Path) -> str:
    """Its paths are relative to `folder`."""
    yaml, product = YAML(), draft.product
    yaml.width = 200
    start = (
        read_text(product.file, MOST_BYTES) if product else f"format: {FORMAT}\nproduct: fitted\n"
    )
    content = yaml.load(start.replace("\u00a0", " "))
    content["description"] = f"Fitted by {name}. Each comment gives one standard deviation."

    def section(key: str) -> Any:
        if not content.get(key):
            content[key] = yaml.load("{}")
            content[key].fa.set_block_style()
        return content[key]

    def relative(file: Path) -> str:
        try:
            return Path(os.path.relpath(file, folder)).as_posix()
        except ValueError:  # It is on another drive.
            return file.as_posix()

    for component, part in draft.components.items():
        source = part.source
        if draft.is_swapped(component) and component != SOCKET:
            section("components")[component] = source.named_in_full(
                relative(source.file) if source.file else None
            )
    if product and product.magnet:
        keys = (
            ["file"]
            if "file" in content["magnet"]
            else [
                "force",
                *(k for k in ("flux_linkage", "inductance", "coenergy") if k in content["magnet"]),
            ]
        )
        content["magnet"].update(zip(keys, map(relative, product.magnet.files), strict=True))
    for about in parameters:
        unit = "" if about["unit"] in ("", "1") else f" {about['unit']}"
        for values in (content.get("variants") or {}).values():
            (values or {}).pop(about["name"], None)
        number = float(f"{about['value']:.6g}")
        section("set")[about["name"]] = f"{number!r}{unit}" if unit else number
        comment = "; ".join([f"± {about['uncertainty']:.2g}{unit}", *about["doubts"]])
        content["set"].yaml_add_eol_comment(" ".join(comment.split()), about["name"])
    yaml.dump(content, text := io.StringIO())
    return text.getvalue()
