<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-kbandit-study">
    <comment>kbandit study</comment>
    <sub-class-of type="text/plain"/>
    <icon name="kbandit"/>
    <glob pattern="*.kbandit"/>
  </mime-type>
</mime-info>
