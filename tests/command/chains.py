"""Chains for `check` that take the steps with several modes through each of them.

A new step need not be added here: test_check.py also checks the example of every step."""

CHAINS = {
    "thresholds": """
        use input threshold --method li
        use input threshold --method yen
        use input threshold --method triangle
        use input threshold --classes 4
        use input threshold --method li --within @tissue
        use input threshold --method yen --within @tissue
        use input threshold --method triangle --within @tissue
        use input threshold --classes 3 --within @tissue
        use input hysteresis --low {lower} --high {middle}
        use input hysteresis --low {lower} --high {middle} --connectivity 26 --within @tissue""",
    "growing": """
        use input grow --seed {seed} --confidence 2.5
        use input grow --seed {seed} --confidence 2 --iterations 1 --radius 3 --connectivity 26
            --within @tissue as region
        use input grow --seeds @region --confidence 1.5 --iterations 1
        use input grow --seed {seed} --lower {lower} --upper {upper} --max-volume 1e6
        use input grow --seed {seed} --lower {lower} --upper {upper}
            --max-volume 1e6 --tighten upper
        use input grow --seeds @tissue --lower {lower} --upper {upper}
            --max-volume {room}vox --tighten lower
        use input grow --seeds @tissue --lower {lower} --upper {upper}
            --max-volume {room}vox --tighten upper""",
    "competing": """
        use tissue dilate --radius 1vox as near
        use input hysteresis --low {middle} --high {middle} label as parts
        use input grow-labels --seeds @parts --within @near
        use input grow-labels --seeds @parts --within @tissue --connectivity 26
        use tissue label as pieces use input watershed --seeds @pieces --within @near""",
    "components": """
        use tissue keep --largest 2
        use tissue keep --min-volume 0.05 --connectivity 18
        use tissue keep --not-touching ij --largest 40 --min-volume 2vox --connectivity 26
        use tissue keep --not-touching left,anterior,inferior
        use tissue fill
        use tissue fill --connectivity 26
        use tissue fill --per-slice i
        use tissue fill --per-slice j --connectivity 18
        use tissue fill --per-slice k
        use tissue fill --per-slice axial""",
    "balls": """
        use tissue dilate --radius 4 erode --radius 2vox,1vox,0vox
        use tissue open --radius 1vox close --radius 5
        use tissue close --radius 16vox
        use tissue dilate --radius 70vox,2vox,1vox""",
    "distances": """
        use tissue distance
        use tissue distance --signed
        use tissue split --depth 0.5
        use tissue skeleton""",
    "values": """
        use input threshold --upper {middle} as dark
        and @tissue or @dark subtract @tissue invert
        use input binarize
        use input mask @tissue
        use input mask @tissue --outside -40000
        use input mask @tissue --outside nan nan --to -0.5
        use input rescale --slope -1 --offset 1024
        use input window --lower {lower} --upper {upper}
        use input rescale --slope 0.37 --offset 0.1 as floats
        threshold --method li
        use floats binarize
        use floats threshold --classes 5
        use floats grow --seed {seed} --confidence 3 --iterations 2""",
}


def chain_for(family, seed, lower, upper, room):
    """The words of a chain, for a seed whose tissue lies from `lower` to `upper`."""
    text = "use input threshold --lower {lower} --upper {upper} as tissue " + CHAINS[family]
    middle = (lower + upper) / 2
    return text.format(seed=seed, lower=lower, upper=upper, middle=middle, room=room).split()
