"""Why a value is wrong or an error was raised, as typed findings: numpy only, on Python 3.9 and later."""
