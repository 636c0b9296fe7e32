"""src/kernels/median_networks.h: sorting networks built from Batcher's odd-even merge."""

import textwrap

Network = list[tuple[int, int]]

SORTS = (3, 5, 7, 9, 25)
MERGES = (3, 5, 7, 9, 10, 14, 18, 25, 50)
UNEVEN_MERGES = ((6, 3), (28, 14))

HEADER = """\
/* Written by scripts/generate. X(a,b) puts wires a and b in order.
 * VH_SORT_n sorts n wires; VH_MERGE_n merges two sorted halves of n wires each, and
 * VH_MERGE_m_n a sorted m with a sorted n. */
#ifndef VH_KERNELS_MEDIAN_NETWORKS_H
#define VH_KERNELS_MEDIAN_NETWORKS_H

/* clang-format off */
{macros}
/* clang-format on */

#endif
"""


def merge(a: list[int], b: list[int], network: Network) -> list[int]:
    """Appends comparisons that merge two sorted lists of wires; returns the wires in order."""
    if not a or not b:
        return a + b
    if len(a) == len(b) == 1:
        network.append((a[0], b[0]))
        return a + b
    even = merge(a[::2], b[::2], network)
    odd = merge(a[1::2], b[1::2], network)
    pairs = list(zip(odd, even[1:], strict=False))
    network.extend(pairs)
    paired = [wire for pair in pairs for wire in pair]
    return [even[0], *paired, *odd[len(pairs) :], *even[len(pairs) + 1 :]]


def sort(wires: list[int], network: Network) -> list[int]:
    if len(wires) == 1:
        return wires
    half = len(wires) // 2
    return merge(sort(wires[:half], network), sort(wires[half:], network), network)


def in_place(network: Network, size: int) -> Network:
    """Renames wires so that every minimum goes to the lower one, which leaves results in order."""
    name = list(range(size))
    renamed = []
    for low, high in network:
        name[low], name[high] = sorted((name[low], name[high]))
        renamed.append((name[low], name[high]))
    return renamed


def macro(name: str, network: Network, size: int) -> str:
    calls = " ".join(f"X({low},{high})" for low, high in in_place(network, size))
    lines = textwrap.wrap(calls, 98, initial_indent="    ", subsequent_indent="    ")
    return " \\\n".join([f"#define {name}(X)", *lines])


def header() -> str:
    macros = []
    for n in SORTS:
        network: Network = []
        sort(list(range(n)), network)
        macros.append(macro(f"VH_SORT_{n}", network, n))
    for m, n in [*((n, n) for n in MERGES), *UNEVEN_MERGES]:
        network = []
        merge(list(range(m)), list(range(m, m + n)), network)
        macros.append(macro(f"VH_MERGE_{n}" if m == n else f"VH_MERGE_{m}_{n}", network, m + n))
    return HEADER.format(macros="\n".join(macros))
