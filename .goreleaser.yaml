# goreleaser release --snapshot --clean   builds everything into dist/, and publishes nothing.
version: 2
project_name: nodelift

before:
  hooks:
    - rm -rf build
    - go build -trimpath -buildvcs=true -o build/nodelift ./cmd/nodelift
    - sh -c 'build/nodelift man >build/nodelift.1 && gzip -9n build/nodelift.1'
    - sh -c '.ci/licenses >build/THIRD_PARTY_LICENSES'
    - mkdir build/completions
    - sh -c 'for shell in bash zsh fish; do build/nodelift completion $shell >build/completions/nodelift.$shell || exit; done'

env:
  - CGO_ENABLED=0

builds:
  - main: ./cmd/nodelift
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w] # the version comes from the git tag, through Go's build information
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    files:
      - LICENSE
      - { src: build/THIRD_PARTY_LICENSES, dst: ., strip_parent: true }
      - README.md
      - CHANGELOG.md
      - docs
      - { src: build/nodelift.1.gz, dst: man, strip_parent: true }
      - { src: build/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Upgrade OpenShift 3.x and kubeadm clusters over SSH, from their Ansible inventory
    maintainer: The nodelift project
    license: Apache-2.0
    section: admin
    contents:
      - { src: build/nodelift.1.gz, dst: /usr/share/man/man1/nodelift.1.gz }
      - { src: build/completions/nodelift.bash, dst: /usr/share/bash-completion/completions/nodelift }
      - { src: build/completions/nodelift.fish, dst: /usr/share/fish/vendor_completions.d/nodelift.fish }
      - { src: build/completions/nodelift.zsh, dst: /usr/share/zsh/vendor-completions/_nodelift, packager: deb }
      - { src: build/completions/nodelift.zsh, dst: /usr/share/zsh/site-functions/_nodelift, packager: rpm }
      - { src: LICENSE, dst: /usr/share/doc/nodelift/copyright, packager: deb }
      - { src: LICENSE, dst: /usr/share/licenses/nodelift/LICENSE, type: license, packager: rpm }
      - { src: build/THIRD_PARTY_LICENSES, dst: /usr/share/doc/nodelift/THIRD_PARTY_LICENSES, packager: deb }
      - { src: build/THIRD_PARTY_LICENSES, dst: /usr/share/licenses/nodelift/THIRD_PARTY_LICENSES, type: license, packager: rpm }
      - { src: "*.md", dst: /usr/share/doc/nodelift/ }
      - { src: docs/*, dst: /usr/share/doc/nodelift/docs/ }

changelog:
  disable: true # CHANGELOG.md is written for users; pass it with --release-notes
