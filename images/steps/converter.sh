#!/bin/bash
# Stands in /usr/local/bin for a converter whose defaults would garble UTF-8 or need LaTeX. The caller's own options win.
name=${0##*/}
arguments=("$@")

# LibreOffice reads and writes CSV as Windows-1252. In these options 76 is UTF-8, and the others are its defaults.
fit_libreoffice() {
  local at csv=() filter=true
  for at in "${!arguments[@]}"; do
    case ${arguments[at],,} in
      csv | 'csv:text - txt - csv (starcalc)')
        if [[ ${arguments[at - 1]} == *-convert-to ]]; then
          arguments[at]='csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false'
        fi
        ;;
      *.csv) csv+=("${arguments[at]}") ;;
      -*infilter*) filter=false ;;
      # A filter would be applied to this file too.
      *) if [[ -f ${arguments[at]} ]]; then filter=false; fi ;;
    esac
  done
  if $filter && ((${#csv[@]} > 0)) && iconv -f UTF-8 -t UTF-8 -- "${csv[@]}" &>/dev/null; then
    arguments=('--infilter=CSV:44,34,76,1,,0,false,false' "${arguments[@]}")
  fi
}

fit_pandoc() {
  local words=" ${arguments[*]} " to_pdf=' (-o ?|--output[ =])[^-].*\.pdf '
  local chosen=' (--pdf-engine|-d|--defaults|(-t ?|-w ?|--to[ =]|--write[ =])(latex|beamer|context|ms))'
  if [[ $words =~ $to_pdf && ! $words =~ $chosen ]] && ! command -v pdflatex >/dev/null; then
    arguments=(--pdf-engine=wkhtmltopdf --pdf-engine-opt=--quiet --pdf-engine-opt=--enable-local-file-access "${arguments[@]}")
  fi
}

case $name in
  pandoc) fit_pandoc ;;
  wkhtmlto*)
    # For a page that names no encoding.
    arguments=(--encoding utf-8 "${arguments[@]}")
    export QT_LOGGING_RULES=${QT_LOGGING_RULES:-default.warning=false}
    ;;
  *) fit_libreoffice ;;
esac
exec "/usr/bin/$name" "${arguments[@]}"
