import numpy as np
import pytest
from cofactor import ISM, NMF, SpatialCoclustering
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def drawn(figure):
    figure.canvas.draw()
    return figure.axes


def test_a_grid_is_an_image_of_the_labels(tissue):
    model = SpatialCoclustering(5, 4).fit(tissue.data)
    [axes] = drawn(model.plot())
    x, y = (tissue.data[axis].rank(method="dense").astype(int) - 1 for axis in "xy")
    assert np.array_equal(axes.images[0].get_array()[y, x], model.labels_ + 1)
    assert np.array_equal(drawn(model.plot_means())[0].images[0].get_array(), model.means_)


def test_scattered_sections_are_panels_of_dots(tissue):
    moved = tissue.data[["x", "y"]] + np.random.default_rng(0).random((len(tissue.data), 2))
    sections = np.where(tissue.data.index < 400, "$a^$", "b")
    model = SpatialCoclustering(5, 4).fit(tissue.data, coords=moved, sections=sections)
    first, second = drawn(model.plot())
    assert np.array_equal(first.collections[0].get_offsets(), moved[:400])
    assert second.get_title() == "b"


def test_factor_plots(tissue, views):
    assert len(drawn(NMF(3).fit(tissue.data).plot_maps())) == 3
    model = ISM(3).fit(views)
    [axes] = drawn(model.plot(labels=["a", "b", None] * 20, factors=(1, 3)))
    assert np.array_equal(axes.collections[0].get_offsets(), model.scores_.iloc[:, [0, 2]])
    bars = drawn(model.plot_loadings(top=4))[0].patches
    assert [bar.get_width() for bar in bars] == sorted(model.loadings_["factor1"])[-4:]
    assert drawn(model.plot_variance())[0].images[0].get_array().shape == (2, 3)
    with pytest.raises(ValueError, match="no coordinates"):
        model.plot_maps()
