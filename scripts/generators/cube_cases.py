"""src/steps/mesh/cube_cases.h: the triangles of marching cubes, worked out from a rule for faces.

A cube's corners are eight voxel centres, and the surface crosses each edge that has one end in the
mask. On each face, a segment cuts off every run of corners in the mask, so two that are diagonal
stay apart. Both cubes at a face get the same segments in opposite directions, which closes the
surface. Within a cube the segments join into loops, and each loop is filled with triangles.
"""

import math
from collections.abc import Iterator
from itertools import combinations

Point = tuple[int, ...]  # in half voxels, so that the midpoints of edges are whole
Triangle = tuple[Point, Point, Point]

CORNERS = [(2 * (n & 1), n & 2, n >> 1 & 2) for n in range(8)]
# Four edges along x, four along y and four along z, each in the order of their corners.
EDGES = [
    (*corner[:axis], 1, *corner[axis + 1 :])
    for axis in range(3)
    for corner in CORNERS
    if corner[axis] == 0
]

HEADER = """\
/* Written by scripts/generate. Bit x + 2y + 4z of a case says that this corner of the cube is in
 * the mask. Edges 0 to 3 lie along x, 4 to 7 along y and 8 to 11 along z, each in the order of
 * their corners. Seen from outside the mask, the edges of a triangle go round anticlockwise. */
#ifndef VH_STEPS_MESH_CUBE_CASES_H
#define VH_STEPS_MESH_CUBE_CASES_H

#include <stdint.h>

typedef struct vh_cube_case {{
    uint8_t triangles;
    uint8_t edges[{most}][3];
}} vh_cube_case;

/* clang-format off */
static const vh_cube_case vh_cube_cases[256] = {{
{rows}
}};
/* clang-format on */

#endif
"""


def faces() -> Iterator[list[Point]]:
    """Yields the corners of each face, anticlockwise as seen from outside the cube."""
    for axis in range(3):
        for side in (0, 2):
            square = [(side, u, v) for u, v in ((0, 0), (2, 0), (2, 2), (0, 2))]
            corners = [point[-axis:] + point[:-axis] for point in square]
            yield [*corners] if side else [*reversed(corners)]


def midpoint(a: Point, b: Point) -> Point:
    return tuple((p + q) // 2 for p, q in zip(a, b, strict=True))


def loops(inside: set[Point]) -> Iterator[list[Point]]:
    following = {}
    for face in faces():
        for first in range(4):
            if face[first] in inside and face[first - 1] not in inside:
                end = next(at % 4 for at in range(first, first + 4) if face[at % 4] not in inside)
                start = midpoint(face[first - 1], face[first])
                following[start] = midpoint(face[end - 1], face[end])
    while following:
        loop = [min(following, key=EDGES.index)]
        while (point := following.pop(loop[-1])) != loop[0]:
            loop.append(point)
        yield loop


def triangulations(loop: list[Point]) -> Iterator[list[Triangle]]:
    if len(loop) < 3:
        yield []
    for apex in range(1, len(loop) - 1):
        for before in triangulations(loop[: apex + 1]):
            for after in triangulations(loop[apex:]):
                yield [*before, (loop[0], loop[apex], loop[-1]), *after]


def has_diagonal_in_face(loop: list[Point], triangles: list[Triangle]) -> bool:
    """The next cube might have that diagonal too, which would then have four triangles."""
    return any(
        abs(loop.index(a) - loop.index(b)) not in (1, len(loop) - 1)
        and any(p == q != 1 for p, q in zip(a, b, strict=True))
        for triangle in triangles
        for a, b in combinations(triangle, 2)
    )


def normal(triangle: Triangle) -> list[int]:
    u, v = ([q - p for p, q in zip(triangle[0], end, strict=True)] for end in triangle[1:])
    return [u[(n + 1) % 3] * v[(n + 2) % 3] - u[(n + 2) % 3] * v[(n + 1) % 3] for n in range(3)]


def cost(triangles: list[Triangle]) -> tuple[float, int]:
    """The least area wins, and then the most volume, so turning a mask changes neither."""
    area = sum(math.sqrt(sum(n * n for n in normal(each))) for each in triangles)
    volume = sum(p * n for each in triangles for p, n in zip(each[0], normal(each), strict=True))
    return round(area, 9), -volume


def triangles_of(case: int) -> list[Triangle]:
    triangles = []
    for loop in loops({corner for bit, corner in enumerate(CORNERS) if case >> bit & 1}):
        allowed = (each for each in triangulations(loop) if not has_diagonal_in_face(loop, each))
        triangles += min(allowed, key=cost)
    return triangles


def row(triangles: list[Triangle]) -> str:
    listed = ", ".join(f"{{{', '.join(str(EDGES.index(p)) for p in each)}}}" for each in triangles)
    return f"    {{{len(triangles)}, {{{listed or '{0}'}}}}},"


def header() -> str:
    cases = [triangles_of(case) for case in range(256)]
    return HEADER.format(most=max(map(len, cases)), rows="\n".join(map(row, cases)))
