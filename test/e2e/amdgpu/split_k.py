# RUN: %python %s emu
"""A part of K costs about as much as a whole of that length, however its edges are spelt."""

from formats import BF16, F4, F8E4M3
from harness import count_cycles, main
from partial_product import PartialProduct

WHOLE = PartialProduct(known=("start", "stride"))


def test_mx_products_keep_their_bands_and_streams(device, rng):
    for tile in [(32, 256, 256), (128, 128, 256)]:
        whole = WHOLE.with_(tile=tile)
        most = 1.08 * count_cycles(whole, device, rng)
        part = whole.with_(depth=8192, start=2048, end=6144, known=("stride",))
        for product in [
            part,
            part.with_(division="floordivsi"),
            part.with_(counts_trips=True),
            part.with_(limit="end"),
            part.with_(limit=8000),
            whole.with_(limit="end"),
            whole.with_(limit="end", division="divsi"),
        ]:
            assert count_cycles(product, device, rng) <= most, product


def test_blocks_may_take_turns_along_k(device, rng):
    """Only the launch knows how far a trip goes. MX scales then get no bands."""
    for element, tile, ceiling in [
        (BF16, (128, 128, 64), 1.06),
        (F8E4M3, (32, 256, 128), 1.08),
        (F4, (128, 128, 256), 1.3),
    ]:
        whole = WHOLE.with_(element=element, tile=tile)
        turns = whole.with_(depth=8192, start=tile[2], end=8192, stride=2 * tile[2], known=())
        assert count_cycles(turns, device, rng) <= ceiling * count_cycles(whole, device, rng), turns


def test_many_copies_stay_in_flight(device, rng):
    """Products that share their A have six or eight copies in each of four stages."""
    for tile, products in [((64, 64, 256), 2), ((32, 96, 256), 3)]:
        whole = WHOLE.with_(tile=tile)
        shared = whole.with_(products=products)
        assert count_cycles(shared, device, rng) <= 1.25 * count_cycles(whole, device, rng), shared


main(globals())
