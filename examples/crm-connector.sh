#!/usr/bin/env bash
# A complete connector. Its "service" is the file crm.json beside it, which is an array of records such as
#   {"table": "contacts", "key": "c1", "people": ["usr_42"], "data": {"note": "Prefers calls"}}
# A real one calls its service's API in the same two places.
set -euo pipefail
crm=$(dirname "$0")/crm.json

case $1 in
find)
  # A line for each record of each id that was asked for.
  jq --compact-output --slurpfile crm "$crm" '
    (.ids | INDEX(.)) as $asked
    | $crm[0][]
    | {table, key, data, shared: (.people | unique | length > 1), subject: (.people[] | select($asked[.]))}'
  ;;
erase)
  # The rename makes the change whole or not at all.
  jq --slurpfile crm "$crm" '
    (.records | INDEX([.table, .key] | tojson)) as $named
    | $crm[0] | map(select($named[[.table, .key] | tojson] | not))' >"$crm.new"
  mv "$crm.new" "$crm"
  ;;
*)
  echo "unknown argument: $1" >&2
  exit 2
  ;;
esac
