#!/bin/sh
# What a team does on its first day, by whichever `signalbox` is on PATH. Run it in an empty HOME.
set -eu
export GIT_CONFIG_NOSYSTEM=1 SIGNALBOX_ACCOUNTS__ARGON2_MEMORY_MIB=1
cd "$HOME"
mkdir .claude
git config --global user.name alice
git config --global user.email alice@example.com

signalbox serve --bind 127.0.0.1:0 2> server.log &
server=$!
trap 'cat server.log >&2; kill $server' EXIT
until url=$(grep -so 'http://[0-9.:]*' .local/share/signalbox/server.lock); do
    kill -0 $server
    sleep 0.1
done
call() { curl --silent --show-error --fail --cookie "$HOME/jar" --cookie-jar "$HOME/jar" "$@"; }

echo "a long password" | signalbox user add alice --admin --password-stdin
echo "a long password" | signalbox login --server "$url" --user alice --password-stdin
signalbox git-credential setup
key=$(signalbox room create shop --repo acme/shop)
signalbox repo create acme/shop

# A checkout with packages of its own that are named like ours.
git init --quiet --initial-branch main shop
(
    cd shop
    export PYTHONPATH="$PWD"
    for name in config storage; do
        mkdir $name
        echo "raise SystemExit('imported from the checkout')" > $name/__init__.py
    done
    printf 'def total():\n    return 1\n' > cart.py
    git add . && git commit --quiet --message Begin
    git remote add origin "$url/git/acme/shop.git"
    git push --quiet origin main

    # Rooms, and the hook.
    signalbox join "$key" --server "$url"
    call "$url/api/v1/events" --header "Authorization: Bearer $key" --json '{"developer": "bob",
        "session_id": "1", "event_type": "edit", "file_path": "cart.py", "symbols": ["total"]}'
    hook=$(signalbox hook --print-command --event pre_edit --client mytool --dialect json)
    echo '{"agentmash": 1, "session_id": "2", "files": [{"path": "cart.py",
        "before": "return 1", "after": "return 2"}]}' | sh -c "$hook" > ../advice
    signalbox doctor

    # A landing.
    printf 'def total():\n    return 2\n' > cart.py
    git commit --quiet --all --message "Add the tax"
    proposal=$(git push origin HEAD:refs/for/main 2>&1 | grep -om1 'prop_[0-9a-z]*')
    signalbox proposal land "$proposal"
)
git clone --quiet "$url/git/acme/shop.git" landed

# A page, and all that it links to.
call "$url/login" --data login=alice --data-urlencode "password=a long password"
call "$url/" > page
for asset in $(grep -o '/static/[^"]*' page); do
    call "$url$asset" >> assets
done
# Colour comes from a child process.
call "$url/repos/acme/shop?path=cart.py" | grep '<span class="[a-z]*">def</span>'

signalbox backup backup.tar
signalbox systemd install --root host
signalbox agents disconnect
trap - EXIT
kill $server
wait $server
