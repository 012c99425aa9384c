"""An experiment's data in a few words, for titles and captions."""

from collections.abc import Mapping
from typing import Any


def describe(data: Mapping[str, Any]) -> str:
    if data["kind"] == "gmm":
        symbols = {"d": "d", "n": "n", "k": "k", "r": "r", "c": "c", "σ": "sigma"}
        return ", ".join(f"{symbol} = {data[key]:g}" for symbol, key in symbols.items())
    if data["kind"] == "mnist":
        what = "Gaussians like MNIST" if data["gaussian"] else "MNIST"
        n = data["per_class"] * len(data["digits"])
        return f"{what}, digits {''.join(map(str, data['digits']))}, n = {n}, c = {data['c']:g}"
    sample = f", n = {data['n']}" if data["n"] else ""
    return f"{data.get('train') or data['folder']}{sample}, c = {data['c']:g}"
