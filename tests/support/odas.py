"""ODAS's side of its formats: a configuration file, and how its clients read its JSON."""

import json

CONFIG = """# Written by hand, in the style of odaslive's files
version = "2.1";
raw: {{ fS = 16000; hopSize = 128; nBits = 16; nChannels = {channels};
    interface: {{ type = "soundcard"; card = 1; device = 0; }} }}
mapping: {{ map: ({links}); }}
general: {{
    epsilon = 1E-20;
    mics = ( {microphones} );
}};
sst: {{ target: (); }}
"""


def odas_config(positions_m, links, channels):
    microphones = ",\n".join(
        f"{{ mu = ( {x:+.4f}, {y:+.4f}, {z:+.4f} ); angle = ( 80.0, 100.0 ); }}"
        for x, y, z in positions_m
    )
    links = ", ".join(map(str, links))
    return CONFIG.format(channels=channels, links=links, microphones=microphones)


def odas_frames(stream):
    """Cut where odas_web cuts, which is not wherever JSON would allow."""
    assert stream.startswith(b"{")
    assert stream.endswith(b"}\n")
    return [json.loads(b"{" + piece + b"}") for piece in stream[1:-2].split(b"}\n{")]
