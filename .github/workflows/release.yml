name: release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # With musl, the provider also runs in Terraform's own image.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, features: default }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, features: default }
          - { runner: macos-15, target: aarch64-apple-darwin, features: default }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, features: default }
          # The service needs Unix, so this is the command line and the provider.
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, features: "" }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      FEATURES: ${{ matrix.features }}
      AWS_LC_SYS_PREBUILT_NASM: 1
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - name: Build
        run: |
          rustup toolchain install 1.95 --profile minimal --target "$TARGET"
          cargo +1.95 build --release --locked --target "$TARGET" --no-default-features --features "$FEATURES"
      - name: Package
        run: |
          ensured=target/$TARGET/release/ensured
          [ "$("$ensured" --version)" = "ensured ${GITHUB_REF_NAME#v}" ]
          "$ensured" provider package --dir mirror
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: mirror/localhost/ensured/ensured/*.zip

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: packages
          merge-multiple: true
      - name: Build the image, which serves every platform's package
        run: |
          docker build --tag "ensured:${GITHUB_REF_NAME#v}" .
          docker save "ensured:${GITHUB_REF_NAME#v}" | gzip >"packages/ensured-image_${GITHUB_REF_NAME#v}_linux_amd64.tar.gz"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd packages && sha256sum -- *) >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" packages/* SHA256SUMS --notes "CHANGELOG.md says what is new, and how to upgrade."
