# Builds and tries the downloads on each system. A tag such as v0.2.0 also drafts a release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  PYTHONUTF8: "1"

jobs:
  linux:
    runs-on: ubuntu-latest
    # The oldest system that we support, because the app needs the C library that it was built with, or a newer one.
    container: ubuntu:22.04
    timeout-minutes: 60
    env:
      AGENT_TOOLSDIRECTORY: /opt/tools # the Pythons that the runner has cached need its own, newer C library
      DEBIAN_FRONTEND: noninteractive
    steps:
      - run: |
          apt-get update
          apt-get install --yes --no-install-recommends binutils ca-certificates gcc git libc6-dev lsb-release xz-utils \
            libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxkbcommon0
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python installer/build.py
      - uses: actions/upload-artifact@v7
        with:
          name: downloads-Linux
          path: dist/*
          if-no-files-found: error
      - uses: actions/upload-artifact@v7
        with:
          name: wheel
          path: build/installer/wheel/*.whl
          if-no-files-found: error

  # Not in the container, which may not make namespaces, and whose Debian keyring is too old for debootstrap.
  verify-linux:
    needs: linux
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the check of `pip install git+…` clones this checkout
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v8
        with:
          name: downloads-Linux
          path: dist
      - uses: actions/download-artifact@v8
        with:
          name: wheel
          path: build/installer/wheel
      - run: |
          sudo git config --system --add safe.directory '*'
          sudo "$(command -v python)" installer/verify.py

  windows-and-macos:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - run: python installer/build.py
      - run: python installer/verify.py
      - uses: actions/upload-artifact@v7
        with:
          name: downloads-${{ runner.os }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [verify-linux, windows-and-macos]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: downloads-*
          path: dist
          merge-multiple: true
      - name: Check that the tag is the version in pyproject.toml
        run: ls dist/kbandit-"${GITHUB_REF_NAME#v}"-linux-*.deb
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
