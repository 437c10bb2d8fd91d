"""Packages of what the libraries wrote, and reports, as a real browser shows them."""

import json
import sqlite3
import subprocess
import zipfile
from pathlib import Path

import pytest
from agno.db.sqlite import SqliteDb
from google.adk.auth import AuthCredential, OAuth2Auth
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import SecretStr

import libraries
from browser import Browser

WIDTHS = [360, 1280]
MARKUP = """</div></details><script>alert(1)</script><img src="beacon.png" onerror='alert(2)'><style>*{display:none}"""
HOSTILE = {
    text: text
    for text in [MARKUP, "{{ 7 * 7 }} {% raw %} &amp;", "=SUM(A1:A9)", "مرحبا שלום 123", "w" * 3000, "two\n  lines"]
} | {"bell\x07 nul\x00 \u202egnp.exe": r"bell\u{7} nul\u{0} \u{202e}gnp.exe"}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def forgetctl(*words):
    return json.loads(subprocess.check_output(["forgetctl", "--json", *words]))


def package_page(subject, *store):
    forgetctl("init")
    forgetctl("store", "add", "app", *store)
    request = forgetctl("request", "create", "--kind", "access", "--id", subject, "--reason", "asked")
    forgetctl("request", "approve", request["id"], "--output", "package.zip")
    zipfile.ZipFile("package.zip").extractall("package")
    return "package/index.html"


def assert_inert_and_fitting(browser):
    browser.evaluate("document.querySelectorAll('details').forEach(details => details.open = true), 0")
    assert len(browser.seen("Network.requestWillBeSent")) == 1
    assert browser.seen("Log.entryAdded") == []
    assert browser.texts("script, img, iframe, link, body style, [onerror]") == []
    assert browser.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    assert browser.evaluate("[...document.querySelectorAll('.text')].every(e => e.scrollWidth <= e.clientWidth + 1)")


@pytest.mark.parametrize("kind", libraries.ALL)
def test_a_package_shows_each_text_that_a_library_wrote(browser, kind):
    library = kind()
    for number in range(6):
        for user in ["usr_42", "usr_7"]:
            library.write(user, number, f"{user} said blåbær {number}")
    browser.load(package_page("usr_42", kind.file, *kind.preset.split()), 1280)
    assert_inert_and_fitting(browser)
    [shown] = browser.texts("main")
    assert all(f"usr_42 said blåbær {number}" in shown for number in range(6))
    assert "usr_7" not in shown + Path("package/data.json").read_text()


def talk(saver):
    def answer(state):
        call = {"name": "look_up", "args": {"city": "Tromsø"}, "id": f"call-{len(state['messages'])}"}
        steps = [AIMessage("", tool_calls=[call]), ToolMessage("snow", tool_call_id=call["id"])]
        return {"messages": [*steps, AIMessage(f"heard {state['messages'][-1].content}")]}

    graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile(checkpointer=saver)
    said = ["yes", "why", "yes", "bye"]
    for text in said:
        config = {"configurable": {"thread_id": "chat", "user_id": "usr_42"}}
        graph.invoke({"messages": [{"role": "user", "content": text}]}, config)
    return [text for question in said for text in [question, "snow", f"heard {question}"]]


def assert_conversation(browser, store, expected):
    browser.load(package_page("usr_42", store, "--preset", "langgraph-checkpoints"), 1280)
    assert browser.texts(".message .text") == expected
    assert browser.texts(".message b") == ["You", "A tool", "Assistant"] * 4
    assert Path("package/index.html").read_text().count("Tromsø") == 4


def test_a_graphs_checkpoints_read_as_one_conversation(browser):
    expected = talk(SqliteSaver(sqlite3.connect("graph.db", check_same_thread=False)))
    assert_conversation(browser, "graph.db", expected)


def test_so_do_its_blobs_in_postgres(browser, server):
    with PostgresSaver.from_conn_string(server.url) as saver:
        saver.setup()
        expected = talk(saver)
    assert_conversation(browser, server.url, expected)


def assert_withheld(store, preset, expected):
    page = Path(package_page("usr_42", store, "--preset", preset))
    data = page.with_name("data.json").read_text()
    assert "xyzzy" not in page.read_text() + data
    withheld = json.loads(data)["summary"]["sources"][1]["columns_withheld"]
    assert {name for names in withheld.values() for name in names} == expected


def test_a_graphs_keys_are_withheld():
    class State(MessagesState):
        login: SecretStr

    saver = SqliteSaver(sqlite3.connect("graph.db", check_same_thread=False))
    graph = StateGraph(State).add_node("idle", lambda _: {}).add_edge(START, "idle").compile(checkpointer=saver)
    config = {"configurable": {"thread_id": "chat", "user_id": "usr_42", "openai_api_key": "xyzzy"}}
    graph.invoke({"login": SecretStr("xyzzy")}, config)
    expected = {"metadata.api_key", "checkpoint.secret_value", "value.secret_value"}
    assert_withheld("graph.db", "langgraph-checkpoints", expected)


def test_agnos_tokens_are_withheld():
    token = {"provider": "google", "user_id": "usr_42", "service": "mail", "token_data": {"blob": "xyzzy"}}
    SqliteDb(db_file="agno.db").upsert_auth_token(token)
    assert_withheld("agno.db", "agno", {"token_data"})


def test_adks_credentials_are_withheld():
    adk, tokens = libraries.AdkSessions(), OAuth2Auth(client_secret="xyzzy", access_token="xyzzy")
    state = {"user:mail": AuthCredential(auth_type="oauth2", oauth2=tokens).model_dump(mode="json")}
    adk.run(adk.service.create_session(app_name="app", user_id="usr_42", state=state))
    assert_withheld(adk.file, "google-adk", {"state.client_secret", "state.access_token"})


def test_hostile_text_stays_text_in_a_package(browser):
    db, name = sqlite3.connect("app.db", isolation_level=None), '"' + MARKUP.replace('"', '""') + '"'
    db.execute("CREATE TABLE chat (user, session_id, role, content)")
    db.execute("CREATE TABLE memories (user, memory)")
    db.execute(f"CREATE TABLE {name} (user, {name})")
    for text in HOSTILE:
        db.execute("INSERT INTO chat VALUES (?, ?, 'user', ?)", (MARKUP, MARKUP, text))
        db.execute("INSERT INTO memories VALUES (?, ?)", (MARKUP, text))
        db.execute(f"INSERT INTO {name} VALUES (?, ?)", (MARKUP, json.dumps({text: text})))
    tables = {table: {"where": "user = :subject"} for table in ["chat", "memories", MARKUP]}
    Path("map.json").write_text(json.dumps({"tables": tables, "out_of_reach": [MARKUP]}))
    page, shown = package_page(MARKUP, "app.db", "--map", "map.json"), list(HOSTILE.values())
    for width in WIDTHS:
        browser.load(page, width)
        assert browser.texts(".message .text") == browser.texts(".memories .text") == shown
        assert browser.texts("details[open] dd:last-child") == shown
        assert_inert_and_fitting(browser)
    records = json.loads(Path("package/data.json").read_text())["records"]
    assert [record["data"]["content"] for record in records if record["table"] == "chat"] == list(HOSTILE)


def test_a_report_draws_its_months_and_keeps_a_hostile_name_as_text(browser):
    forgetctl("init")
    store = libraries.SqliteVec()
    forgetctl("--project", MARKUP, "store", "add", "app", store.file, *store.preset.split())
    for kind, day in [("erasure", "2025-12-01"), ("erasure", "2025-12-31"), ("access", "2026-02-01")]:
        request = ["--kind", kind, "--keyspace", "subjects", "--id", "ann", "--reason", MARKUP, "--received", day]
        forgetctl("--project", MARKUP, "request", "create", *request)
    forgetctl("--project", MARKUP, "report", "--html", "report.html")
    for width in WIDTHS:
        browser.load("report.html", width)
        assert_inert_and_fitting(browser)
        assert browser.texts("bdi") == [MARKUP]
        assert browser.texts(".chart span") == ["2025-12", "2", "2026-01", "0", "2026-02", "1"]
        bars = browser.evaluate("[...document.querySelectorAll('.chart rect')].map(bar => bar.getBBox().width)")
        assert [round(bar / bars[0], 2) for bar in bars] == [1, 0, 0, 0, 0, 0.5]
