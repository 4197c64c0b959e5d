<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-kbandit-study">
    <comment>kbandit study</comment>
    <sub-class-of type="text/plain"/>
    <icon name="kbandit"/>
    <glob pattern="*.kbandit"/>
  </mime-type>
  <!-- An app that names application/toml outranks the text editor, and so takes over every TOML file.
       kbandit names a second parent of that type instead, which is consulted after text/plain. -->
  <mime-type type="application/x-kbandit-readable">
    <comment>File that may be a kbandit study</comment>
  </mime-type>
  <mime-type type="application/toml">
    <sub-class-of type="text/plain"/>
    <sub-class-of type="application/x-kbandit-readable"/>
    <glob pattern="*.toml"/>
  </mime-type>
</mime-info>
