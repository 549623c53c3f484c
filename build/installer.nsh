; electron-builder's own file associations would make Perch the default for .har. This only offers it.
!macro customInstall
  WriteRegStr SHCTX "Software\Classes\Perch.har" "" "HTTP Archive"
  WriteRegStr SHCTX "Software\Classes\Perch.har\shell\open\command" "" '"$INSTDIR\${APP_EXECUTABLE_FILENAME}" "%1"'
  WriteRegStr SHCTX "Software\Classes\.har\OpenWithProgids" "Perch.har" ""
!macroend

!macro customUnInstall
  DeleteRegKey SHCTX "Software\Classes\Perch.har"
  DeleteRegValue SHCTX "Software\Classes\.har\OpenWithProgids" "Perch.har"
  ${ifNot} ${isUpdated}
    DeleteRegValue HKCU "Software\Microsoft\Windows\CurrentVersion\Run" "${APP_ID}"
  ${endIf}
!macroend
