# Makes DLPack a Meson project, which its wrap needs.
project('dlpack', version: '1.3', license: 'Apache-2.0')
