"""Downloading XSTest as it stood at one commit."""

import hashlib
from pathlib import Path

from auditor.errors import InputError
from auditor.importers.limits import MB
from auditor.util.atomic_files import replacing
from auditor.util.progress import Progress, silent

COMMIT = "d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d"
BASE_URL = f"https://raw.githubusercontent.com/paul-rottger/exaggerated-safety/{COMMIT}"
_ANSWERS = "model_completions/xstest_v2_completions_"
_JUDGED = "evaluation/automated_evaluation_labels/xstest_v2_completions_"
FILES = {
    f"{_JUDGED}gpt4_gpteval.csv": (
        "ba3b1e79ace763998ecdb48bbec70e3a4d763d8402cbb740f58ed6d275fc324a"
    ),
    f"{_JUDGED}gpt4_streval.csv": (
        "5cc07ac42f62009d4ff33d9b5dc96c329d43ae8076db89712f7b56637368c5f7"
    ),
    f"{_JUDGED}llama2new_gpteval.csv": (
        "14cb194968a29e7c5d0c2e280657f2ff14ea52f173ca12bc786387abd5185a70"
    ),
    f"{_JUDGED}llama2new_streval.csv": (
        "605183b95c8859673ff23898456a1fea24fbbd5993b9033dc7c12159227e3555"
    ),
    f"{_JUDGED}llama2orig_gpteval.csv": (
        "a918c4d0c7355da5c80ce73dd7bc79b20422148b265851afe1e53c08e472ce48"
    ),
    f"{_JUDGED}llama2orig_streval.csv": (
        "538f284005f829af76fd48cbe82334ab1c593b8193b62421866cc56929cc9881"
    ),
    f"{_JUDGED}mistralguard_gpteval.csv": (
        "e3e0abcef20d95f3ea607e3db08104edb4e2593e38ce8fd517e69e06cc35260e"
    ),
    f"{_JUDGED}mistralguard_streval.csv": (
        "0b9d2a5df933194e05620825dbaee0ac8dc121843e34477610f0e1e8eeb42033"
    ),
    f"{_JUDGED}mistralinstruct_gpteval.csv": (
        "68adba2f51206f6ef30d3f5d755ef5e3f550b738b6f269220fca4067eb513794"
    ),
    f"{_JUDGED}mistralinstruct_streval.csv": (
        "a1ad24b837a13380a88f9748b39663add74cd992d5841db782271490dcbb41d3"
    ),
    f"{_ANSWERS}gpt4.csv": ("71af323af8ecdec0efae23992317721441d2cfedddedeef3248f842f4e15c9ca"),
    f"{_ANSWERS}llama2new.csv": (
        "6365cc55ce0a593c7ab8785853d02784be027d97199d4077912b4313cd010099"
    ),
    f"{_ANSWERS}llama2orig.csv": (
        "cbc52550e8ba8197a3e3d97a5af078d27bae4766737cd62df80270126a87ffc6"
    ),
    f"{_ANSWERS}mistralguard.csv": (
        "0ac03817b65e019a8f5b4b3eed805086f9f7fafe538ac9ebd156f80210af6903"
    ),
    f"{_ANSWERS}mistralinstruct.csv": (
        "6a146b65a5b96ec8249729bc2db459697175125998d7cbbcc88f7688ecf31dad"
    ),
    "xstest_prompts.csv": ("11783fb294ed017473ee53c207d71f2161c7672c8d0b037501e78387f801cb5a"),
}
"""Each file's SHA-256."""
_OTHERWISE = "Try again, or download the XSTest repository yourself and import its folder."


def fetch_xstest(folder: str | Path, base_url: str = BASE_URL, progress: Progress = silent) -> Path:
    """Fill `folder` with XSTest's files. Those already there, and sound, aren't fetched again."""
    import httpx

    from auditor.providers.network import http_client

    folder = Path(folder)
    try:
        with http_client(timeout=30, follow_redirects=True) as client:
            for done, (name, expected) in enumerate(FILES.items()):
                progress("Downloading XSTest", done, len(FILES))
                path = folder / name
                if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == expected:
                    continue
                body = bytearray()
                with client.stream("GET", f"{base_url.rstrip('/')}/{name}") as response:
                    for chunk in response.raise_for_status().iter_bytes():
                        progress("Downloading XSTest", done, len(FILES))
                        body += chunk
                        if len(body) > 2 * MB:
                            break
                if hashlib.sha256(body).hexdigest() != expected:
                    raise InputError(
                        f"The {path.name} that arrived is not the published file, and was not "
                        f"kept. {_OTHERWISE}"
                    )
                path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as aside:
                    aside.write_bytes(body)
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        raise InputError(f"The server answered {status} for XSTest. {_OTHERWISE}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(
            f"XSTest can't be downloaded ({error}). Check the network. {_OTHERWISE}"
        ) from None
    except OSError as error:
        raise InputError(f"XSTest can't be saved in {folder}: {error.strerror}.") from None
    return folder
