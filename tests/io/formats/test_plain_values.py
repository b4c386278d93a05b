import pyarrow as pa
import pytest

from paraspark.io.json_output import plain_values
from paraspark.io.sources import partitions_of


@pytest.mark.parametrize(
    ("kind", "ticks", "text"),
    [
        (pa.timestamp("s", "UTC"), 253402300799, "9999-12-31T23:59:59+00:00"),
        (pa.timestamp("s", "Asia/Amman"), 253402300799, "9999-12-31T23:59:59+00:00"),
        (pa.timestamp("s"), 253402300800, "+010000-01-01T00:00:00"),
        (pa.timestamp("ms"), -62135596800001, "0000-12-31T23:59:59.999000"),
        (pa.timestamp("ns", "Europe/Madrid"), 1, "1970-01-01T01:00:00.000000001+01:00"),
        (pa.timestamp("us", "-03:30"), 0, "1969-12-31T20:30:00-03:30"),
        (pa.date32(), -719893, "-000001-01-01"),
        (pa.time64("us"), 3_600_000_001, "01:00:00.000001"),
        (pa.duration("ms"), -1500, "PT-1.500000S"),
    ],
)
def test_times_are_iso_8601(kind, ticks, text):
    assert plain_values(pa.array([ticks, None], kind)) == [text, None]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["7", "-2147483648", "__HIVE_DEFAULT_PARTITION__"], "int"),
        (["7", "2147483648"], "bigint"),
        (["9" * 20], "decimal(20,0)"),
        (["1.5", "2.0"], "double"),
        (["2026-03-01"], "date"),
        (["2026-03-01 12%3A00%3A00"], "timestamp"),
        *((["7", other], "string") for other in ("007", "+7", "7.0", "1e3", "7d", "٧", "-0")),
        (["1.50"], "string"),
        (["2026-3-1"], "string"),
    ],
)
def test_a_partition_has_a_type_only_if_that_keeps_its_values(values, kind):
    (partition,) = partitions_of([f"/x/key={value}/a=b.parquet" for value in values])
    assert (partition.name, partition.kind) == ("key", kind)
