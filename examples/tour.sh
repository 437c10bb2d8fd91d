#!/usr/bin/env bash
# Builds forgetctl and shows its main jobs on a temporary ledger.
# Set FORGETCTL to the path of a binary to skip the build.
set -euo pipefail

examples=$(cd "$(dirname "$0")" && pwd)
if [[ -z ${FORGETCTL:-} ]]; then
    cd "$examples/.."
    cargo build --release --locked
    FORGETCTL=$(realpath "${CARGO_TARGET_DIR:-target}/release/forgetctl")
fi
# A ledger named by the environment may be a real one.
for variable in "${!FORGETCTL_@}"; do unset "$variable"; done

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/memory" "$folder/backup" "$folder/auditor" "$folder/agent"
cp "$examples/sample.jsonl" "$folder"

forgetctl() { "$FORGETCTL" "$@"; }
step() { printf '\n== %s\n' "$1"; }
run() { printf '\n$ %s\n' "$*"; "$@"; }
fail() { echo "The tour failed: $1" >&2; exit 1; }
field() { sed -n "s/^  \"$1\": \"\(.*\)\",\$/\1/p"; }

# Lists the files that have a text in their bytes, packed or not.
files_with() {
    local file
    find . -type f | sort | while read -r file; do
        if gzip --decompress --stdout --force "$file" | grep --text --fixed-strings "$1" >/dev/null; then echo "$file"; fi
    done | grep .
}

expect_present() {
    run files_with "$1" || fail "$1 should be there"
}

expect_gone() {
    if run files_with "$1"; then fail "$1 is still there"; fi
    echo "(in no byte of any file)"
}

# A build without the sweep rewrites another program's file only when asked.
delete_from_stores() {
    if ! run forgetctl forget subject "$1" --mode delete --yes; then
        [[ $(forgetctl --version) == *"scrub: rewrite"* ]] || fail "the delete should finish"
        run forgetctl scrub --rewrite
    fi
}

step "An agent's databases, sessions, logs and uploads"
cd "$folder/agent"
"$examples/make-deployment.sh"
expect_present hazelnuts
run forgetctl init
printf '\n$ forgetctl store discover . --config > forgetctl.toml\n'
forgetctl store discover . --config | tee forgetctl.toml
run forgetctl config apply forgetctl.toml

step "Erase a person from all of it, by their address"
delete_from_stores ann@example.com
for text in hazelnuts ann@example.com usr_42 3f6b1c52; do expect_gone "$text"; done
expect_present walnuts

step "Memory that is kept in the ledger itself"
cd "$folder/memory"
run forgetctl init
run forgetctl import ../sample.jsonl
run forgetctl subject list
expect_present hazelnuts
cp ledger.db ../backup

step "Forget a subject"
run forgetctl forget subject usr_42 --mode delete --yes
expect_gone hazelnuts
expect_gone usr_42

step "Take a request, approve it, and hand over the proof"
request=$(forgetctl request create --keyspace subjects --id usr_7 --reason "closed the account" --json | field id)
run forgetctl request list
run forgetctl request approve "${request:0:8}" --yes
forgetctl proof show "$request" --json >../auditor/proof.json
forgetctl log key >../auditor/verifier.key
(cd ../auditor && run forgetctl proof verify proof.json --verifier-key verifier.key)

step "Last night's import runs again"
run forgetctl import ../sample.jsonl
expect_gone hazelnuts

step "Last week's backup is restored"
run cp ../backup/ledger.db .
expect_present hazelnuts
if run forgetctl export; then fail "a restored ledger should refuse to export"; fi
run forgetctl log replay --yes
expect_gone hazelnuts
run forgetctl log verify

step "A legal hold stops a delete"
run forgetctl hold add usr_9 --reason "open dispute"
if run forgetctl forget subject usr_9 --mode delete --yes; then fail "the hold should stop the delete"; fi

step "Retention: old traces go, but not a held subject's"
trace() { printf '{"type":"context_trace","subject_id":"%s","query":"%s","created_at":"2020-01-01"}\n' "$@"; }
{ trace usr_9 "opening hours" && trace usr_11 "is there gluten in it"; } | run forgetctl import -
run forgetctl policy toggle purge-traces --enabled true
run forgetctl policy run --yes
expect_gone gluten
expect_present "opening hours"

step "Attach a file that OpenAI Agents wrote"
cp "$examples/sessions.db" .
run forgetctl store add chat sessions.db --preset openai-agents
if run forgetctl scan otters; then fail "scan should find the text in the store"; fi
delete_from_stores usr_12
expect_gone otters
expect_present "by post"
