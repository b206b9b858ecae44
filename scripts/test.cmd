@echo off
rem Runs the tests for Windows, installing what they need into .venv first. Arguments go to pytest.
setlocal
call "%~dp0environment.cmd" test || exit /b 3
cd /d "%root%"
"%venv%\Scripts\python.exe" -m pytest tests\windows %*
