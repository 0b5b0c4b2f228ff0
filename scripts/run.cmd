@echo off
rem Serves the site from a checkout on Windows. Arguments go to `eldfall serve`.
setlocal
for %%F in ("%~dp0..") do set "ROOT=%%~fF"
set "VENV=%ROOT%\.venv"
if not defined PYTHON set "PYTHON=py"

if not exist "%VENV%\Scripts\pip.exe" (
  "%PYTHON%" -c "import sys; sys.exit(sys.version_info < (3, 11))" || (
    echo Eldfall needs Python 3.11 or newer, from python.org. Or name one in PYTHON. 1>&2
    exit /b 2
  )
  "%PYTHON%" -m venv --clear "%VENV%" || exit /b 2
)

copy /b /y "%ROOT%\pyproject.toml" + "%ROOT%\constraints.txt" "%VENV%\wanted" >nul
fc /b "%VENV%\wanted" "%VENV%\installed" >nul 2>&1 || (
  echo Installing Python packages into .venv. This takes a minute or two, once. 1>&2
  "%VENV%\Scripts\python.exe" -m pip install -qq --prefer-binary -c "%ROOT%\constraints.txt" -e "%ROOT%[pictures]" || (
    echo Installing without the pictures extra: only the QR code of a picture will be read. 1>&2
    "%VENV%\Scripts\python.exe" -m pip install -qq --prefer-binary -c "%ROOT%\constraints.txt" -e "%ROOT%" || exit /b 2
  )
  copy /b /y "%VENV%\wanted" "%VENV%\installed" >nul
)

"%VENV%\Scripts\python.exe" -m builder.printing.pango
"%VENV%\Scripts\eldfall.exe" serve %*
