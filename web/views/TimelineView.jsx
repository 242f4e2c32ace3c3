import { useMemo } from 'preact/hooks';
import { kindSet } from '../data/recording.js';
import { usePage, useProfile } from '../page.js';
import { chosenOf, Legend, Segments } from '../parts/controls.jsx';
import { eventLanes, memoryLanes } from '../timeline/lanes.js';
import { Lanes } from '../timeline/Lanes.jsx';
import { StackChart } from '../timeline/StackChart.jsx';
import { STATES, threadLanes } from '../timeline/threads.js';
import { StackFlame } from './FlameView.jsx';
import { CollectionList, CompilationList, MethodList, SiteList, ThreadList } from './lists.jsx';

const SITE_MEASURES = ['locks', 'blocked', 'exceptions'];

/** The lanes, and under them what happened in the range that they show. */
export function TimelineView() {
  const { state } = usePage();
  const { recording, filter, measures } = useProfile();
  const lanes = useMemo(
    () => [
      ...memoryLanes(recording, filter, 40),
      ...eventLanes(recording, filter),
      ...threadLanes(recording, filter),
    ],
    [recording, filter],
  );
  const lists = [
    { key: 'stacks', title: 'Stacks over time', when: true, body: <StackChart /> },
    { key: 'flame', title: 'Flame graph', when: measures.length, body: <StackFlame /> },
    {
      key: 'methods',
      title: 'Methods',
      when: measures.length,
      body: <MethodList opens="methods" />,
    },
    { key: 'threads', title: 'Threads', when: measures.length, body: <ThreadList /> },
    {
      key: 'collections',
      title: 'Collections',
      when: recording.collections.length,
      body: <CollectionList />,
    },
    ...measures.map(({ key, title }) => ({
      key,
      title,
      when: SITE_MEASURES.includes(key),
      body: <SiteList key={key} measure={key} />,
    })),
    {
      key: 'compilations',
      title: 'Compilations',
      when: recording.compilations.length,
      body: <CompilationList />,
    },
  ].filter(({ when }) => when);
  const legend = STATES.filter(({ kinds }) =>
    kinds.length ? recording.kinds & kindSet(...kinds) : recording.holds.thread.length,
  );
  return (
    <div class="stacked">
      <Lanes lanes={lanes} />
      <div class="bar">
        <Segments choices={lists} />
        <Legend entries={legend} />
      </div>
      <div class="rest">{chosenOf(lists, state.list).body}</div>
    </div>
  );
}
