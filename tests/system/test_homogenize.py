"""solve.homogenize, against exact tensors and a direct solve of the cell problems."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg


def body(heat, labels, conductivities, mode, **keys):
    """`labels` is indexed z, y, x."""
    path = heat.folder / f"labels-{next(heat.numbers)}.npy"
    np.save(path, np.asarray(labels, np.uint8))
    return {
        "grid": {"image": str(path), **keys.pop("grid", {})},
        "materials": {
            f"m{label}": {"label": label, "conductivity": k}
            for label, k in enumerate(conductivities)
        },
        "solve": {"homogenize": mode},
        **keys,
    }


def direct_tensor(k, spacing):
    """The cell problems for the fluctuation of T, of conductivities indexed x, y, z."""
    index = np.arange(k.size).reshape(k.shape)
    identity = scipy.sparse.identity(k.size, format="csr")
    gradients = [
        (identity[np.roll(index, -1, a).ravel()] - identity) / spacing[a] for a in range(3)
    ]
    faces = [(2 / (1 / k + 1 / np.roll(k, -1, a))).ravel() for a in range(3)]
    matrix = sum(d.T @ scipy.sparse.diags(g) @ d for d, g in zip(gradients, faces)).tolil()
    matrix[0, 0] += matrix[0, 0]  # fixes the constant
    tensor = np.zeros((3, 3))
    for a in range(3):
        fluctuation = scipy.sparse.linalg.spsolve(matrix.tocsr(), -gradients[a].T @ faces[a])
        for b in range(3):
            tensor[b, a] = np.mean(faces[b] * (gradients[b] @ fluctuation + (a == b)))
    return tensor


def grains(seed, shape=(7, 9, 10)):
    return np.random.default_rng(seed).integers(0, 3, shape)


@pytest.mark.parametrize("mode", ["periodic", "insulated"])
@pytest.mark.parametrize("shape", [(4, 3, 6), (3, 1, 2)])
def test_equal_layers_conduct_in_series_across_and_in_parallel_along(heat, mode, shape):
    layers = np.broadcast_to(np.arange(shape[2]) % 2, shape)
    run = heat(body(heat, layers, [1, 10], mode, grid={"spacing": [1e-6, 2e-6, 5e-6]}))
    exact = np.diag([20 / 11, 5.5, 5.5])
    np.testing.assert_allclose(run.summary["conductivity_tensor"], exact, atol=1e-7)
    np.testing.assert_allclose(run.summary["tortuosity"], 5.5 / np.diag(exact), rtol=1e-7)
    assert "tortuosity" in run.stdout


@pytest.mark.parametrize(
    ("seed", "ranks"), [(1, 1), (2, 2), pytest.param(3, 6, marks=pytest.mark.slow)]
)
def test_random_grains_have_the_tensor_of_a_direct_solve(heat, seed, ranks):
    labels, conductivities, spacing = grains(seed), np.array([1, 30, 1000.0]), [1, 1.5, 0.7]
    case = body(heat, labels, conductivities.tolist(), "periodic", grid={"spacing": spacing})
    exact = direct_tensor(conductivities[labels.T], spacing)
    found = heat(case, ranks=ranks).summary["conductivity_tensor"]
    np.testing.assert_allclose(found, exact, atol=1e-7 * exact.max())


def test_a_laminate_at_45_degrees_converges_to_the_rotated_tensor(heat):
    """Half the sum and half the difference of 20/11 and 5.5. Steps converge at first order."""
    errors = []
    for cells in (32, 128):
        stripes = np.add.outer(np.arange(cells), np.arange(cells)) % cells < cells // 2
        tensor = heat(body(heat, stripes, [1, 10], "periodic")).summary["conductivity_tensor"]
        errors.append(np.abs(np.array(tensor) - [[3.659, -1.841], [-1.841, 3.659]]).max())
    assert errors[1] < 0.04 and errors[1] < errors[0] / 3.5


def test_graded_layers_weigh_by_their_widths(heat):
    case = {
        "grid": {"x": {"faces": [0, 0.1, 0.25, 0.5, 1]}, "y": [{"to": 2, "cells": 3, "growth": 2}]},
        "materials": {"a": {"conductivity": [1, 2]}, "b": {"conductivity": 10}},
        "regions": [{"material": "b", "box": [[0, 0.25], [0, 2]]}],
        "solve": {"homogenize": "periodic"},
    }
    exact = np.diag([1 / (0.25 / 10 + 0.75), 0.25 * 10 + 0.75 * 2])
    np.testing.assert_allclose(heat(case).summary["conductivity_tensor"], exact, atol=1e-7)


def test_the_temperature_is_that_of_a_unit_gradient_along_the_last_axis(heat):
    case = {
        "grid": {"cells": [3, 4], "size": [1, 2], "origin": [0, 5]},
        "materials": {"a": {"conductivity": 7}},
        "solve": {"homogenize": "periodic"},
        "probes": {"low": [0, 5], "high": [0.5, 6.9]},
    }
    run = heat(case, ranks=2)
    np.testing.assert_allclose(run.temperature[0, :, 1], [5.25, 5.75, 6.25, 6.75], atol=1e-7)
    assert run.summary["probes"] == pytest.approx({"low": 5, "high": 6.9})


@pytest.mark.parametrize("mode", ["periodic", "insulated"])
def test_an_axis_along_which_nothing_conducts_has_no_tortuosity(heat, mode):
    labels = grains(4) > 0
    labels[:, 4, :] = 0
    summary = heat(body(heat, labels, [0, 1], mode)).summary
    tensor = np.array(summary["conductivity_tensor"])
    assert not tensor[1].any() and not tensor[:, 1].any() and summary["tortuosity"][1] is None
    assert summary["tortuosity"][0] == pytest.approx(labels.mean() / tensor[0, 0])


def test_a_path_from_wall_to_wall_that_misses_the_next_period_conducts_nothing(heat):
    labels = np.zeros((8, 6), int)
    labels[1, :3] = labels[1:5, 2] = labels[4, 2:] = 1
    assert heat(body(heat, labels, [0, 1], "periodic")).summary["tortuosity"] == [None, None]
    assert heat(body(heat, labels, [0, 1], "insulated")).summary["tortuosity"][0] > 1


@pytest.mark.parametrize("mode", ["periodic", "insulated"])
def test_a_run_goes_on_from_the_middle_of_an_axis(heat, mode):
    case = body(heat, grains(5), [1, 30, 1000], mode)
    whole = heat(case).summary
    part = heat(case, "--set", f"solve.max_steps={whole['steps'] // 2}", status=3)
    assert [value is None for value in part.summary["tortuosity"]] == [False, True, True]
    restart = ("--restart", part.directory / "result.h5", "--set", "solve.max_steps=1000")
    rest = heat(None, *restart, ranks=2)
    assert rest.summary["steps_this_run"] < 0.9 * whole["steps"]
    tensor = np.array(whole["conductivity_tensor"])
    np.testing.assert_allclose(
        rest.summary["conductivity_tensor"], tensor, atol=1e-7 * tensor.max()
    )

    other = {"periodic": "insulated", "insulated": "periodic"}[mode]
    done = ("--restart", rest.directory / "result.h5")
    changed = heat(None, *done, "--set", f"solve.homogenize={other}").summary
    afresh = heat(case, "--set", f"solve.homogenize={other}").summary
    np.testing.assert_allclose(changed["tortuosity"], afresh["tortuosity"], rtol=1e-6)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"walls": {"x_min": {"temperature": 1}}}, "walls"),
        ({"sources": [{"power": 1}]}, "sources"),
        ({"surroundings": {"air": {"temperature": 1}}}, "surroundings.air"),
        ({"materials": {"a": {"conductivity": "1 + T"}}}, "conductivity"),
        ({"grid": {"cells": [4, 4], "coordinates": "cylindrical"}}, "coordinates"),
        ({"solve": {"homogenize": "periodic", "method": "jacobi"}}, "multigrid"),
    ],
)
def test_what_cannot_be_homogenized_is_refused_by_name(heat, keys, named):
    case = {"grid": {"cells": [4, 4]}, "solve": {"homogenize": "insulated"}} | keys
    said = heat(case, status=2).stderr
    assert named in said and "solve.homogenize" in said
