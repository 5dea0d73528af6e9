"""A small imzML writer for the cases that no real file and no other writer covers."""

import zlib

import numpy as np

UUID = bytes(range(16))
TYPES = {
    "float16": "MS:1000520",
    "float32": "MS:1000521",
    "float64": "MS:1000523",
    "int8": "IMS:1100000",
    "int16": "IMS:1100001",
    "int32": "MS:1000519",
    "int64": "MS:1000522",
}


def term(accession, value=""):
    return f'<cvParam accession="{accession}" value="{value}"/>'


def write_imzml(path, spectra, *, deflate=False, kind="MS:1000127", gap=0, wrap=False):
    """Write (position, masses, intensities) triples. Masses that are one object are stored once.

    `gap` leaves a hole of so many bytes after each spectrum, and `wrap` cuts offsets to 32 bits.
    """
    elements, stored = [], {}
    with path.with_suffix(".ibd").open("wb") as data:
        data.write(UUID)

        def array(values, accession):
            raw = zlib.compress(values.tobytes()) if deflate else values.tobytes()
            offset = (data.tell() + 2**31) % 2**32 - 2**31 if wrap else data.tell()
            data.write(raw)
            return (
                f"<binaryDataArray>{term(accession)}{term(TYPES[values.dtype.name])}"
                f"{term('MS:1000574' if deflate else 'MS:1000576')}{term('IMS:1000102', offset)}"
                f"{term('IMS:1000103', len(values))}{term('IMS:1000104', len(raw))}"
                "<binary/></binaryDataArray>"
            )

        for index, (position, masses, intensities) in enumerate(spectra):
            if stored.get("masses") is not masses:
                stored = {"masses": masses, "xml": array(np.asarray(masses), "MS:1000514")}
            place = "".join(term(f"IMS:100005{axis}", at) for axis, at in enumerate(position))
            arrays = stored["xml"] + array(np.asarray(intensities), "MS:1000515")
            elements.append(
                f'<spectrum index="{index}"><scanList><scan>{place}</scan></scanList>'
                f"<binaryDataArrayList>{arrays}</binaryDataArrayList></spectrum>\n"
            )
            data.seek(gap, 1)
    path.write_text(
        '<?xml version="1.0"?>\n<mzML><fileDescription><fileContent>'
        f"{term(kind)}{term('IMS:1000080', UUID.hex())}</fileContent></fileDescription>"
        f"<run><spectrumList>\n{''.join(elements)}</spectrumList></run></mzML>\n"
    )
    return path
