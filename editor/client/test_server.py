"""Drives `ws lsp` over its standard streams with pytest-lsp, as VS Code and Neovim present themselves."""

import os

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

pytestmark = pytest.mark.asyncio

TANK = """State 水箱 [水位:米[0,20] = 5, 阀门]
/* 🌊 */ When[满] 水箱.水位 > 15:
    水箱阀门上升
//! input 1 水位 = 16
"""
URI = "untitled:tank.ws"
DOCUMENT = types.TextDocumentIdentifier(URI)
# In UTF-16 units, of which the wave takes two.
ON_LEVEL = types.Position(1, 20)


@pytest_lsp.fixture(
    params=["visual-studio-code", "neovim"],
    config=ClientServerConfig(server_command=[os.environ["WS"], "lsp", "--stdio", "--lang", "en"]),
)
async def client(request, lsp_client: LanguageClient):
    await lsp_client.initialize_session(types.InitializeParams(client_capabilities(request.param)))
    yield
    await lsp_client.shutdown_session()


async def open_text(client, text, uri=URI):
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "worldscript", 1, text)))
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    return list(client.diagnostics[uri])


async def type_text(client, text):
    changes = [types.TextDocumentContentChangeWholeDocument(text)]
    document = types.VersionedTextDocumentIdentifier(version=2, uri=URI)
    client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    return list(client.diagnostics[URI])


def edited(text, edits):
    units = text.encode("utf-16-le")

    def offset(position):
        lines = text.splitlines(keepends=True)[: position.line]
        return len("".join(lines).encode("utf-16-le")) + 2 * position.character

    for edit in reversed(edits):
        units = units[: offset(edit.range.start)] + edit.new_text.encode("utf-16-le") + units[offset(edit.range.end) :]
    return units.decode("utf-16-le")


async def test_a_mistake_is_reported_as_it_is_typed_and_mended(client):
    assert await open_text(client, TANK) == []
    mistyped = TANK.replace("水箱.水位", "水箱.水立")
    [found] = await type_text(client, mistyped)
    assert (found.range.start, found.severity) == (ON_LEVEL, types.DiagnosticSeverity.Error)

    context = types.CodeActionContext([found], only=[types.CodeActionKind.QuickFix])
    [fix] = await client.text_document_code_action_async(types.CodeActionParams(DOCUMENT, found.range, context))
    assert edited(mistyped, fix.edit.changes[URI]) == TANK
    assert await type_text(client, TANK) == []


async def test_hover_gives_unit_range_and_firing_point(client):
    await open_text(client, TANK)
    hover = await client.text_document_hover_async(types.HoverParams(DOCUMENT, ON_LEVEL))
    assert "quantity in 米, from 0 to 20" in hover.contents.value
    assert "`水箱.水位 > 15` is sharp" in hover.contents.value


@pytest.mark.parametrize(("typed", "wanted"), [("delay->", "延迟→"), ("emer", "涌现"), ("水箱.", "水箱.阀门")])
async def test_completion(client, typed, wanted):
    text = f"{TANK}When 总是: {typed}"
    await open_text(client, text)
    end = types.Position(4, len(text.splitlines()[4]))
    offers = await client.text_document_completion_async(types.CompletionParams(DOCUMENT, end))
    assert f"{TANK}When 总是: {wanted}" in [edited(text, [item.text_edit]) for item in offers.items]


async def test_definition_and_references_in_a_file_with_errors(client):
    assert await open_text(client, f"{TANK}When 水位 >\n") != []
    [definition] = await client.text_document_definition_async(types.DefinitionParams(DOCUMENT, ON_LEVEL))
    assert definition.range == types.Range(types.Position(0, 10), types.Position(0, 12))
    asked = types.ReferenceParams(context=types.ReferenceContext(False), text_document=DOCUMENT, position=ON_LEVEL)
    assert [found.range.start.line for found in await client.text_document_references_async(asked)] == [1, 3, 4]


async def test_rename(client):
    await open_text(client, TANK)
    on_tank = types.Position(2, 4)
    place = await client.text_document_prepare_rename_async(types.PrepareRenameParams(DOCUMENT, on_tank))
    assert place == types.Range(on_tank, types.Position(2, 6))
    edit = await client.text_document_rename_async(types.RenameParams(DOCUMENT, on_tank, "蓄水池"))
    assert edited(TANK, edit.changes[URI]) == TANK.replace("水箱", "蓄水池")
    with pytest.raises(JsonRpcException, match="would change the program"):
        await client.text_document_rename_async(types.RenameParams(DOCUMENT, ON_LEVEL, "阀门"))


async def test_formatting(client):
    untidy = TANK.replace(" > ", "＞").replace("    ", "\t")
    await open_text(client, untidy)
    asked = types.DocumentFormattingParams(DOCUMENT, types.FormattingOptions(4, True))
    assert edited(untidy, await client.text_document_formatting_async(asked)) == TANK


async def test_a_library_is_imported_from_beside_the_file(client, tmp_path):
    folder = tmp_path / "我的 项目"
    folder.mkdir()
    (folder / "往年.json").write_text('{"version": 1, "entries": []}', encoding="utf-8")
    assert await open_text(client, f'导入经验库 "往年.json"\n{TANK}', (folder / "a.ws").as_uri()) == []
    assert await open_text(client, f'导入经验库 "前年.json"\n{TANK}', (folder / "b.ws").as_uri()) != []
