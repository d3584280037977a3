import re,sys
from pathlib import Path
L="base numeric network space proof task io cli".split()
inc={}
for p in Path('src').rglob('*.[ch]'):
    n=str(p.relative_to('src'))
    inc[n]=re.findall(r'#include "(.*)"',p.read_text())
for n,l in sorted(inc.items()):
    for i in l:
        if i in inc and L.index(i.split('/')[0])>L.index(n.split('/')[0]): print(n,i)
        if i in inc and i[:-2]!=n[:-2] and i[:-2]<n[:-2] and any(n[:-2]+'.h' in inc.get(i[:-2]+e,[]) for e in('.c','.h')): print('mutual',n,i)
