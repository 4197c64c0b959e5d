; Installs for the current user, without an administrator. windows.py defines APP, ICON, VERSION and OUTPUT.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
Name "kbandit"
OutFile "${OUTPUT}"
; There is no page to choose a folder: uninstalling deletes _internal whole, which is safe only in our own.
InstallDir "$LOCALAPPDATA\Programs\kbandit"

!include "FileFunc.nsh"
!include "LogicLib.nsh"
!include "MUI2.nsh"

!define WINDOW "$INSTDIR\kbandit-window.exe"
!define CLASSES "Software\Classes"
!define STUDY "kbandit.Study"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\kbandit"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE "English"

; A running program cannot be opened for writing, so nothing is deleted from under it.
!macro RequireClosed PROGRAM
  ${DoWhile} ${FileExists} "${PROGRAM}"
    ClearErrors
    FileOpen $0 "${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close kbandit first." /SD IDCANCEL IDCANCEL`
      Abort
    ${EndIf}
  ${Loop}
!macroend

!macro RemoveApp
  !insertmacro RequireClosed "${WINDOW}"
  !insertmacro RequireClosed "$INSTDIR\kbandit.exe"
  Delete "${WINDOW}"
  Delete "$INSTDIR\kbandit.exe"
  Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
  RMDir /r "$INSTDIR\_internal"
!macroend

!macro AnnounceFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Section
  !insertmacro RemoveApp ; an older version's libraries must not mix with these
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  SetOutPath "$DOCUMENTS" ; the shortcut's working folder
  CreateShortcut "$SMPROGRAMS\kbandit.lnk" "${WINDOW}"

  WriteRegStr HKCU "${CLASSES}\${STUDY}" "" "kbandit study"
  WriteRegStr HKCU "${CLASSES}\${STUDY}\DefaultIcon" "" "${WINDOW},0"
  WriteRegStr HKCU "${CLASSES}\${STUDY}\shell\open\command" "" '"${WINDOW}" "%1"'
  WriteRegStr HKCU "${CLASSES}\.kbandit" "" "${STUDY}"
  WriteRegStr HKCU "${CLASSES}\.toml\OpenWithProgids" "${STUDY}" "" ; offered, not claimed

  WriteRegStr HKCU "${LISTING}" "DisplayName" "kbandit"
  WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${LISTING}" "DisplayIcon" "${WINDOW}"
  WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" "NoModify" 1
  WriteRegDWORD HKCU "${LISTING}" "NoRepair" 1
  ${GetSize} "$INSTDIR" "/S=0K" $0 $1 $2
  WriteRegDWORD HKCU "${LISTING}" "EstimatedSize" $0
  !insertmacro AnnounceFileTypes
SectionEnd

Section "Uninstall"
  !insertmacro RemoveApp
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\kbandit.lnk"

  DeleteRegKey HKCU "${CLASSES}\${STUDY}"
  DeleteRegKey HKCU "${CLASSES}\.kbandit"
  DeleteRegValue HKCU "${CLASSES}\.toml\OpenWithProgids" "${STUDY}"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.toml\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.toml"
  DeleteRegKey HKCU "${LISTING}"
  !insertmacro AnnounceFileTypes
SectionEnd
