"""Verifies a result's receipt with securesystemslib, and prints its statement. Usage: verify_receipt.py RESULT JWKS"""

import base64
import json
import sys
from pathlib import Path

from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey


def trusted(jwk: dict[str, str]) -> SSlibKey:
    public = base64.urlsafe_b64decode(jwk["x"] + "=")
    return SSlibKey(jwk["kid"], "ed25519", "ed25519", {"public": public.hex()})


result, jwks = (json.loads(Path(name).read_bytes()) for name in sys.argv[1:])
envelope = Envelope.from_dict(result["attestation"])
envelope.verify([trusted(jwk) for jwk in jwks["keys"]], threshold=1)
if envelope.payload_type != "application/vnd.in-toto+json":
    sys.exit("The payload is not an in-toto Statement.")
sys.stdout.buffer.write(envelope.payload)
