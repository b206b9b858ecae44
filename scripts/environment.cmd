@echo off
rem Called by the other scripts, with the extras to install: makes or updates the venv.
set "root=%~dp0.."
if defined CHIL_VENV (set "venv=%CHIL_VENV%") else set "venv=%root%\.venv"
fc /b "%root%\pyproject.toml" "%venv%\installed-%1" >nul 2>&1 && exit /b 0
echo Installing into %venv% 1>&2
if not exist "%venv%\Scripts\python.exe" py -3 -m venv "%venv%" || exit /b 3
"%venv%\Scripts\python.exe" -m pip install --quiet --disable-pip-version-check --editable "%root%[%1]" 1>&2 || exit /b 3
copy /y "%root%\pyproject.toml" "%venv%\installed-%1" >nul
