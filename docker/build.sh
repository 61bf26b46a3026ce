#!/bin/sh
# Builds the image and checks it, with the first of docker, podman and buildah that works.
# Arguments go to the build. ENGINE names the engine, and IMAGE the image.
set -eu
cd "$(dirname "$0")/.."
image=${IMAGE:-toricperm}

engine=""
for candidate in ${ENGINE:-docker podman buildah}; do
    # A client may be installed and have no engine to talk to.
    if "$candidate" info >/dev/null 2>&1; then
        engine=$candidate
        break
    fi
done
if [ -z "$engine" ]; then
    echo "No working container engine; tried ${ENGINE:-docker podman buildah}." >&2
    exit 1
fi

echo "Building $image with $engine."
"$engine" build --file docker/Dockerfile --tag "$image" "$@" .

container=""
folder=$(mktemp -d)
clean_up() {
    [ -z "$container" ] || "$engine" rm "$container" >/dev/null
    rm -rf "$folder"
}
trap clean_up EXIT
trap 'exit 130' INT TERM
cp docker/check.sh "$folder"
chmod 777 "$folder"
chmod 644 "$folder/check.sh"

if [ "$(basename "$engine")" = buildah ]; then
    container=$("$engine" from --pull-never "$image")
    "$engine" run --volume "$folder:/data:z" "$container" -- sh check.sh
else
    "$engine" run --rm --volume "$folder:/data:z" --entrypoint sh "$image" check.sh
fi
test -s "$folder/native.mar"
echo "The image $image works."
