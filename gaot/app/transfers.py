"""Files to and from the browser. An upload goes straight to disk, and waits there in a batch."""

import re
import shutil
from pathlib import Path

import anyio
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse, PlainTextResponse, Response
from starlette.requests import ClientDisconnect

from gaot.app.store import Work, home
from gaot.app.values import Problem
from gaot.app.workers import DESK

router = APIRouter()
_DEEPEST = 4
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def incoming() -> Path:
    return home() / "incoming"


def batch_folder(batch: str) -> Path:
    if not re.fullmatch(r"[0-9a-f-]{8,40}", batch):
        raise HTTPException(404)
    return incoming() / batch


def _safe(name: str) -> str:
    """One part of a path, which leads nowhere else on any system."""
    name = re.sub(r'[\x00-\x1f<>:"\\|?*]', "_", name).strip(". ") or "_"
    stem, dot, suffix = name.rpartition(".")
    name = f"{stem[:60]}{dot}{suffix[: 10 if dot else 60]}"
    return f"_{name}" if _DEVICE.match(name) else name


@router.post("/admit")
async def admit(request: Request, name: str, size: int) -> Response:
    """Asked first, with the file's first bytes: a browser hears no refusal while it sends."""
    try:
        await DESK.run("reading.admit", name, size, (await anext(request.stream()))[:8192])
    except Problem as problem:
        return PlainTextResponse(problem.message, 413)
    return Response()


@router.put("/upload/{batch}")
async def upload(request: Request, batch: str, name: str) -> Response:
    if not (size := request.headers.get("content-length", "")).isdecimal():
        raise HTTPException(411)
    folder, blocks = batch_folder(batch), request.stream()
    path = folder.joinpath(*map(_safe, name.split("/")[-_DEEPEST:]))
    try:
        first = await anext(blocks)
        await DESK.run("reading.admit", path.name, int(size), first[:8])
        incoming().mkdir(0o700, parents=True, exist_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        async with await anyio.open_file(path, "wb") as file:
            await file.write(first)
            async for block in blocks:
                await file.write(block)
    except (Problem, OSError, ClientDisconnect) as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, Problem):
            return PlainTextResponse(error.message, 413)
        return PlainTextResponse(Problem.of(error).message, 400)
    return Response()


@router.get("/files/{id}/{name:path}")
def download(id: str, name: str) -> Response:
    work = Work.load(id)
    files = {p.relative_to(work.out).as_posix(): p for p in work.out.rglob("*")} if work else {}
    path = files.get(name)
    if not (path and path.is_file()) or path.is_symlink():
        raise HTTPException(404)
    return FileResponse(path, headers={"Cache-Control": "no-store"})


@router.get("/calculator.js")
async def calculator() -> Response:
    return Response(await DESK.run("showing.script"), media_type="text/javascript")
